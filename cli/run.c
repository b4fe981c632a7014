/* mpiguard [OPTION...] COMMAND... */
#include "cli/run.h"

#include "base/files.h"
#include "base/options.h"
#include "cli/child.h"
#include "cli/command_line.h"
#include "cli/environment.h"
#include "cli/launch_line.h"
#include "cli/report_files.h"
#include "cli/subcommands.h"
#include "report/launcher.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { VALGRIND_TAIL_BYTES = 2000 };

static bool is_on_path(const char *name)
{
    char *path = command_find(name);
    bool is_found = path;
    free(path);
    return is_found;
}

bool run_prepare_ranks(const char *folder, const char *collector)
{
    /* Under another mpiguard, log_dir is that one's private folder. */
    if (options.log_dir && options.collector == COLLECTOR_NONE &&
        !options_set("", "fallback-log-dir", options.log_dir))
        return false;
    return options_set("", "collector", collector) && options_set("", "log-dir", folder) &&
           environment_prepare();
}

/* If valgrind itself fails, the cause is only in its log. */
static void print_valgrind_log(const char *folder)
{
    char *pattern = merge_need(path_absolute(folder, "memcheck.*.txt"));
    glob_t found;
    FILE *file = glob(pattern, 0, NULL, &found) == 0 ? fopen(found.gl_pathv[0], "re") : NULL;
    if (file) {
        char tail[VALGRIND_TAIL_BYTES];
        if (fseek(file, -(long)sizeof tail, SEEK_END) != 0)
            fseek(file, 0, SEEK_SET);
        size_t size = fread(tail, 1, sizeof tail, file);
        if (size)
            complain("valgrind's log ends:\n%.*s", (int)size, tail);
        fclose(file);
    }
    globfree(&found);
    free(pattern);
}

void run_explain_if_unchecked(const struct merge *merge, const char *folder)
{
    if (json_array_size(merge->jobs) || merge->has_distant_ranks)
        return;
    print_valgrind_log(folder);
    if (json_array_size(merge->gaps) > 1)
        complain(MERGE_NOTHING_CHECKED);
    else
        complain(MERGE_NOTHING_CHECKED
                 ": the command made no MPI call, or its MPI is linked statically, or it dropped "
                 "LD_PRELOAD, or its ranks ran on hosts that need a shared --log-dir");
}

int run_main(int argc, char **argv)
{
    (void)argc;
    command_line_parse(argv, COMMAND_LINE_RUN);
    bool is_ready = report_files_check();
    if (!*argv)
        is_ready =
            complain("no command to run; try `mpiguard mpirun -n 4 ./app`, or `mpiguard --help`");
    else if (subcommand_find(*argv) && !is_on_path(*argv))
        is_ready = complain("options follow a subcommand: `mpiguard %s OPTION...`", *argv);
    else if (options.valgrind && !is_on_path("valgrind"))
        is_ready =
            complain("--valgrind needs valgrind, which is not in PATH; install that package");
    if (!is_ready)
        return STATUS_UNCHECKED;
    bool is_rank = launcher_is_present() && !launch_line_is_launcher(*argv);
    return is_rank ? run_inside(argv) : run_around(argv);
}
