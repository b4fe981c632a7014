#include "cli/outcome.h"

#include "base/files.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/param.h>

enum { VALGRIND_TAIL_BYTES = 2000 };

/* If valgrind itself fails, the cause is only in its log. */
static void print_valgrind_log(const char *folder)
{
    char *pattern = exit_if_null(path_absolute(folder, "memcheck.*.txt"));
    glob_t found;
    size_t size = 0;
    char *log = glob(pattern, 0, NULL, &found) == 0 ? file_read(found.gl_pathv[0], &size) : NULL;
    if (size)
        complain("valgrind's log ends:\n%s", log + size - MIN(size, VALGRIND_TAIL_BYTES));
    free(log);
    globfree(&found);
    free(pattern);
}

void outcome_explain_if_unchecked(const struct merge *merge, const char *folder)
{
    if (json_array_size(merge->jobs))
        return;
    print_valgrind_log(folder);
    complain(MERGE_NOTHING_CHECKED "%s",
             json_array_size(merge->gaps) > 1
                 ? ""
                 : ": the command made no MPI call, or its MPI is linked statically, or it dropped "
                   "LD_PRELOAD, or its ranks ran on hosts that need a shared --log-dir");
}

int outcome_status(const struct merge *merge, int command_status, bool is_written)
{
    bool fails = merge->has_distant_failure;
    for (enum severity severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++)
        fails |= merge_count(merge, severity) && severity_fails_run(severity);
    if (fails && options.error_exitcode)
        return options.error_exitcode;
    if (command_status)
        return command_status;
    return is_written && merge_is_complete(merge) ? EXIT_SUCCESS : STATUS_UNCHECKED;
}
