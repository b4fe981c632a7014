#include "cli/explore/explore.h"

#include "base/names.h"
#include "base/seconds.h"
#include "cli/console.h"
#include "cli/explore/input.h"
#include "cli/explore/verdict.h"
#include "cli/log_folder.h"
#include "cli/subcommands.h"

#include <unistd.h>

/* A further run has stalled, or is ended, after so many times the first run's time plus seconds. */
enum { STALL_FACTOR = 5, STALL_SECONDS = 15, LIMIT_FACTOR = 20, LIMIT_SECONDS = 60 };

enum { UNREACHED_EXPLAINED_MAX = 3 };

static struct {
    char *folder;
    const char *first_record;
    double started_at, time_limit;
    char **command;
    struct first_run first;
    VECTOR(char *) records; /* that are to be removed */
    bool keeps_any;
    bool is_repeatable; /* a further run has passed */
    int interruption;
    int taken; /* trials, of which the last may have been cut short */
    int runs, passed, failed, unreached, undecided;
} state;

bool explore_prepare(void)
{
    /* A record may be kept, and ranks on other hosts must see it. */
    const char *parent = options.record
                             ?: options.log_dir && !log_folder_has_outer() ? options.log_dir
                            : access(".", W_OK) == 0                       ? "."
                                                                           : NULL;
    verdict_remember_options();
    if (!(state.folder = log_folder_create(parent)))
        return false;
    char *record = options.record ? NULL : text_format("%s/run-0", state.folder);
    if (record)
        MUST_PUSH(&state.records, record);
    if ((record && !options_set("", "record", record)) ||
        !rerun_set_plan(state.folder, &(replay_plan){0})) {
        folder_remove(state.folder);
        return false;
    }
    state.first_record = record ?: options.record;
    input_begin_first_run(state.folder);
    state.started_at = seconds_now();
    return true;
}

static void set_time_limits(void)
{
    double seconds = (int)(seconds_now() - state.started_at) + 1;
    double stall_timeout = STALL_FACTOR * seconds + STALL_SECONDS;
    state.time_limit = LIMIT_FACTOR * seconds + LIMIT_SECONDS;
    /* The user's shorter time-out may be for a warning only, which a good run can have. */
    if (options.halt_on_stall && options.stall_timeout < stall_timeout)
        return;
    char *text = text_format("%.0f", stall_timeout);
    options_set("", "stall-timeout", text);
    options_set("", "halt-on-stall", NULL);
    free(text);
}

/* Returns whether every forced match has come about. */
static bool was_as_planned(const char *record, const struct trial *trial)
{
    struct execution execution;
    execution_read(&execution, record, trial->change.job);
    execution_free(&execution);
    return execution.has_changed && !execution.has_left;
}

static void add_jobs(const char *record, bool tries_races)
{
    struct execution execution;
    for (int job = 1; execution_read(&execution, record, job); job++) {
        candidates_add(&execution, tries_races ? record : NULL);
        execution_free(&execution);
    }
}

/* False if there are to be no more runs. */
static bool run_again(struct rerun *run, const char *followed, const replay_plan *plan)
{
    if ((state.interruption = child_pending_interruption()))
        return false;
    *run = (struct rerun){.record = text_format("%s/run-%d", state.folder, ++state.runs)};
    MUST_PUSH(&state.records, run->record);
    if (!rerun_set_plan(state.folder, plan) ||
        !rerun(run, state.command, followed, state.time_limit)) {
        merge_gap(state.first.merge, "--explore could not run the command again");
        return false;
    }
    return !(state.interruption = run->child.interruption);
}

/* A command may fail merely because it has run before, as when its output file exists. */
static bool check_repeatable(const struct trial *trial)
{
    struct rerun control;
    if (state.is_repeatable || state.runs == options.explore)
        return true;
    if (!run_again(&control, trial->record, &(replay_plan){0}))
        return false;
    state.is_repeatable = !verdict_on(&control, &state.first).has_failed;
    if (!state.is_repeatable)
        merge_gap(state.first.merge,
                  "--explore has stopped: the command also fails when it is run again with the "
                  "same outcomes, with status %d",
                  control.child.status);
    merge_free(&control.merge);
    return state.is_repeatable;
}

static void explain_unreached(const struct rerun *run)
{
    JSON_EACH (remark, run->merge.remarks) {
        if (text_matches(json_string_value(remark), "* has left the record*|cannot replay *")) {
            merge_remark(state.first.merge, "in further run %d, %s", state.runs,
                         json_string_value(remark));
            return;
        }
    }
}

static void keep(const char *record)
{
    VECTOR_EACH (listed, &state.records)
        if (*listed == record)
            *listed = NULL;
    state.keeps_any = true;
}

/* False if there are to be no more runs. */
static bool judge(struct rerun *run, const struct trial *trial)
{
    struct failure failure = verdict_on(run, &state.first);
    bool is_planned = was_as_planned(run->record, trial);
    add_jobs(run->record, !failure.has_failed);
    state.is_repeatable |= !failure.has_failed;
    if (!is_planned && state.unreached < UNREACHED_EXPLAINED_MAX)
        explain_unreached(run);
    if (!is_planned || !failure.has_failed) {
        ++*(is_planned ? &state.passed : &state.unreached);
        return true;
    }
    bool is_deadlock = failure.error && failure.error->node.rule == RULE_DEADLOCK;
    bool is_undecided = run->is_timed_out && !failure.error;
    if (!is_deadlock && !is_undecided && !check_repeatable(trial)) {
        state.undecided++;
        return false;
    }
    if (verdict_is_explained(failure)) {
        state.failed++;
        return true;
    }
    char *command = verdict_replay_command(run, failure, state.command);
    ++*(is_undecided ? &state.undecided : &state.failed);
    if (is_undecided)
        merge_remark(state.first.merge,
                     "a run with another outcome of a race had not ended after %.0f seconds; this "
                     "replays it: %s",
                     state.time_limit, command);
    if (is_undecided || verdict_report(&state.first, run, trial, failure, command))
        keep(run->record);
    candidates_drop_site(trial->wildcard.site);
    console_print_findings(state.first.merge, HASH_COUNT(state.first.merge->findings));
    free(command);
    return true;
}

static void remove_records(bool are_all_done)
{
    VECTOR_EACH (record, &state.records) {
        if (*record && (are_all_done || !candidates_need(*record))) {
            folder_remove(*record);
            free(*record);
            *record = NULL;
        }
    }
}

static void summarise(struct merge *merge)
{
    int tried = state.passed + state.failed + state.unreached + state.undecided;
    size_t remaining = candidates_count_remaining() + (state.taken - tried);
    merge->exploration =
        json_pack("{si si si si si sI}", "runs", state.runs, "passed", state.passed, "failed",
                  state.failed, "unreached", state.unreached, "undecided", state.undecided,
                  "remaining", (json_int_t)remaining);
    if (!tried && !remaining)
        merge_remark(merge, "explored 0 other outcomes, and 0 remain: the run showed no race");
    else
        merge_remark(merge,
                     "explored %d other outcome%s of races in %d run%s: %d failed, %d passed and "
                     "%d did not come about; %zu %s",
                     tried, plural(tried), state.runs, plural(state.runs), state.failed,
                     state.passed, state.unreached, remaining,
                     remaining == 1 ? "remains" : "remain");
}

void explore(char **command, struct merge *merge, const char *log_folder, struct child *child)
{
    state.command = command;
    state.first = (struct first_run){merge, log_folder, child->status};
    state.interruption = child->interruption;
    input_end_first_run();
    set_time_limits();
    merge_read(merge, log_folder);
    console_print_findings(merge, HASH_COUNT(merge->findings));
    add_jobs(state.first_record, true);
    struct trial trial;
    for (bool goes_on = !state.interruption && merge->logs;
         goes_on && state.runs < options.explore && candidates_take(&trial);) {
        struct rerun run = {0};
        state.taken++;
        if (isatty(STDERR_FILENO))
            complain("exploring: run %d of at most %d", state.runs + 1, options.explore);
        goes_on = run_again(&run, trial.record, &trial.plan) && judge(&run, &trial);
        merge_free(&run.merge);
        VECTOR_FREE(&trial.plan);
        remove_records(false);
    }
    if (merge->logs)
        summarise(merge);
    remove_records(true);
    unlink(options.replay_plan);
    if (!state.keeps_any)
        folder_remove(state.folder);
    child->interruption = state.interruption;
    if (!child->status && state.interruption)
        child->status = STATUS_SIGNAL_BASE + state.interruption;
}
