/* Runs a launcher or a test suite, follows the logs of all its ranks, and reports once for them. */
#include "cli/run.h"

#include "base/files.h"
#include "base/watchpoints.h"
#include "cli/child.h"
#include "cli/console.h"
#include "cli/descendants.h"
#include "cli/explore/explore.h"
#include "cli/launch_line.h"
#include "cli/log_folder.h"
#include "cli/outcome.h"
#include "cli/outer_record.h"
#include "cli/relay.h"
#include "cli/report_files.h"
#include "cli/stopped_ranks.h"
#include "report/record/folder.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A finding is printed one poll after it is first read, so that other ranks can join it. */
#define POLL_SECONDS 0.5
/* Between searches for processes that have lost the preload; shorter than most jobs. */
#define SEARCH_SECONDS 0.1

#define UNFINISHED "mpiguard did not see the run to its end: it was killed, or is still running"

enum { STATUS_OF_TIMEOUT = 124 };

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Waits for the command, and looks at its processes meanwhile. True once it has ended. */
static bool watch(struct child *child, double seconds, const char *folder)
{
    for (double pause = SEARCH_SECONDS; !child_wait(child, pause);) {
        seconds -= pause;
        double start = processor_seconds();
        descendants_mark_unchecked(folder);
        pause = SEARCH_SECONDS + 200 * (processor_seconds() - start); /* for hundreds of ranks */
        if (seconds < pause)
            return child_wait(child, seconds > 0 ? seconds : 0);
    }
    return true;
}

static void follow_logs(struct child *child, struct merge *merge, const char *folder)
{
    double pause = POLL_SECONDS;
    while (!watch(child, pause, folder)) {
        double start = processor_seconds();
        size_t known = HASH_COUNT(merge->findings);
        merge_read(merge, folder);
        console_print_findings(merge, known);
        stopped_ranks_announce(merge);
        pause = POLL_SECONDS + 20 * (processor_seconds() - start); /* for thousands of logs */
    }
}

static void account_for_distant_ranks(struct merge *merge, const struct relay *relay)
{
    merge->has_distant_failure = (relay->heard_error && severity_fails_run(SEVERITY_ERROR)) ||
                                 (relay->heard_warning && severity_fails_run(SEVERITY_WARNING));
    if (relay->heard_rank)
        merge_gap(merge,
                  "ranks on other hosts cannot see the log folder, so any findings that they "
                  "printed are not counted here; give a --log-dir that all hosts share");
}

static bool comes_from_outside(int number)
{
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGALRM || number == SIGXCPU;
}

/* Why the command may have had jobs still to run, which no log could tell; or NULL. */
static const char *why_cut_short(const struct child *child, const char *program)
{
    static char reason[128];
    if (child->interruption)
        snprintf(reason, sizeof reason, "the run was cut short: mpiguard got signal %d (%s)",
                 child->interruption, strsignal(child->interruption));
    else if (comes_from_outside(child->fatal_signal))
        snprintf(reason, sizeof reason, "the run was cut short: the command got signal %d (%s)",
                 child->fatal_signal, strsignal(child->fatal_signal));
    else if (child->status == STATUS_OF_TIMEOUT && strcmp(path_name(program), "timeout") == 0)
        return "the run was cut short: the command timed out";
    return *reason ? reason : NULL;
}

static int run_and_report(char **command, const char *folder)
{
    if ((options.explore && !explore_prepare()) || !environment_prepare_ranks(folder, "prints"))
        return STATUS_UNCHECKED;
    struct relay relay;
    int relayed = launch_line_spans_hosts(command) ? relay_start(&relay) : -1;
    static struct merge merge;
    merge_start(&merge);
    log_folder_mark(folder, UNFINISHED);
    report_files_invalidate(UNFINISHED);
    struct child child;
    bool is_started = child_start(&child, launch_line_keep_variables(command), relayed);
    if (is_started && options.watchpoints)
        watchpoints_warm_up();
    if (is_started)
        follow_logs(&child, &merge, folder);
    if (relayed >= 0) {
        relay_stop(&relay);
        account_for_distant_ranks(&merge, &relay);
    }
    if (options.explore)
        explore(command, &merge, folder, &child);
    log_folder_mark(folder, why_cut_short(&child, *command));
    if (!merge_read(&merge, folder))
        merge_gap(&merge, "the log folder %s was removed during the run", folder);
    merge.has_command_failed = child.status != 0;
    merge_finish(&merge);
    /* First, since a CI system that has asked us to end may not wait long. */
    bool is_written = report_files_write(&merge);
    is_written &= report_files_write_baseline(&merge, child.status != 0);
    console_print_rest(&merge);
    if (!is_started)
        return child.status;
    outcome_explain_if_unchecked(&merge, folder);
    return outcome_status(&merge, child.status, is_written);
}

int run_around(char **command)
{
    if (options.record && !outer_record_is_shared() && !record_folder_prepare(options.record, 0))
        return STATUS_UNCHECKED;
    const char *kept_in = options.log_dir;
    char *folder = log_folder_create_for(command);
    if (!folder)
        return STATUS_UNCHECKED;
    int status = outer_record_join(folder) ? run_and_report(command, folder) : STATUS_UNCHECKED;
    log_folder_close(folder, kept_in);
    free(folder);
    return status;
}
