/* `mpiguard build-backend`: settles where the result goes, and hands over to the installed script.
 */
#include "base/added_backends.h"
#include "base/options.h"
#include "cli/child.h"
#include "cli/command_line.h"
#include "cli/install.h"
#include "cli/subcommands.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int build_backend_main(int argc, char **argv)
{
    command_line_parse(argv, COMMAND_LINE_RUN);
    char *script = install_library_path("mpiguard/" BACKEND_SOURCE_FOLDER "/build-backend");
    char folder[PATH_MAX];
    if (access(script, X_OK) != 0) {
        complain("build-backend: this installation lacks its sources: %s: %s", script,
                 strerror(errno));
        return STATUS_UNCHECKED;
    }
    if (!install_added_backends(folder)) {
        complain("build-backend: no place for the result; set HOME, or give --backend-dir=DIR");
        return STATUS_UNCHECKED;
    }
    char **words = exit_if_null(calloc(argc + 3, sizeof *words)), **word = words;
    *word++ = script;
    *word++ = folder;
    while (*argv)
        *word++ = *argv++;
    execv(script, words);
    command_failure(script, errno);
    free(words);
    return STATUS_UNCHECKED;
}
