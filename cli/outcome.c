#include "cli/outcome.h"

#include "base/options.h"

#include <stdlib.h>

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
