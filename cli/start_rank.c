/* What Open MPI runs in place of each rank, on the rank's host: see set_open_mpi_agent. */
#include "base/options.h"
#include "cli/child.h"
#include "cli/environment.h"
#include "cli/subcommands.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns only if there is no such program in the folders. */
static void exec_from(const char *folders, char **argv)
{
    char *path = command_find_in(argv[0], folders);
    if (path)
        execv(path, argv);
    free(path);
}

int start_rank_main(int argc, char **argv)
{
    environment_set("MPIGUARD_OPTIONS",
                    list_join(getenv("MPIGUARD_OPTIONS"), ':', getenv(FORWARDED_OPTIONS)));
    if (argc == 0 || !environment_add_preload())
        return STATUS_UNCHECKED;
    /* Open MPI looks in its --path, then in PATH, then in the current folder. */
    exec_from(getenv("OMPI_exec_path"), argv);
    execvp(argv[0], argv);
    int error = errno;
    exec_from(".", argv);
    command_failure(argv[0], error);
    return STATUS_NOT_FOUND;
}
