/* What keeps a report from being complete. The formats and the exit status all go by this list. */
#include "report/merge/merge.h"

#include "base/files.h"
#include "base/names.h"
#include "report/log.h"

#include <errno.h>
#include <stdlib.h>

/* Notes in older logs do not say whether they are gaps. These are the reasons that were not. */
static const char standing_limits[] =
    "*@(no MPI call that we saw|come from a session|history was dropped|were not followed|"
    "too many accesses overlapped|own output|are left out|take too much memory|"
    "cannot compare notes|malloc of its own|MPI without them|more than 256|pagemap|keep watching|"
    "pieces to guard|above 64 MiB)*";

static bool are_all_disabled(const char *names)
{
    char *copy = exit_if_null(strdup(names));
    bool are_disabled = true;
    for (char *rest = copy; rest && are_disabled;)
        are_disabled = rule_was_disabled(strsep(&rest, ","));
    free(copy);
    return are_disabled;
}

void merge_add_note(struct merge *merge, struct rank_log *log, const json_t *record)
{
    const char *check = json_get_text(record, "check"), *reason = json_get_text(record, "reason");
    const char *rules = json_get_text(record, "rules");
    const json_t *gap = json_object_get(record, "gap");
    if (are_all_disabled(rules))
        return;
    if (gap ? json_is_false(gap) : text_matches(reason, standing_limits)) {
        merge_remark(merge, "could not fully check %s: %s", check, reason);
        return;
    }
    log->has_gap = true;
    merge_gap(merge, "could not fully check %s: %s%s%s%s", check, reason,
              *rules ? " (this concerns " : "", rules, *rules ? ")" : "");
}

/* Returns whether records are missing from it. */
static bool judge_log(struct merge *merge, const struct rank_log *log)
{
    const char *name = path_name(log->path);
    if (log->is_cut)
        merge_gap(merge, "the log %s is cut off: skipped its last, incomplete record", name);
    if (log->damaged_lines)
        merge_gap(merge, "the log %s is damaged: skipped %ld record%s, the first on line %ld", name,
                  log->damaged_lines, plural(log->damaged_lines), log->first_damaged_line);
    if (log->is_cut || log->damaged_lines)
        return true;
    if (json_object_get(log->process, "log"))
        return false;
    merge_gap(merge,
              log->lines ? "the log %s is damaged: it lacks its first record"
                         : "the log %s is empty: skipped",
              name);
    return true;
}

struct job_state {
    int killed;
    bool ended_itself; /* a rank aborted or crashed, so the launcher killed the others */
    bool has_failed;   /* the launcher killed them because a rank failed after its MPI work */
    bool needs_all_ranks;
    bool has_gap;
};

static bool is_in_phase(const struct rank_log *log, const char *phase)
{
    return strcmp(json_get_text(log->process, "phase"), phase) == 0;
}

static void add_rank_state(struct job_state *state, const struct rank_log *log)
{
    bool is_running = is_in_phase(log, LOG_PHASE_RUNNING);
    bool is_outside_mpi =
        is_in_phase(log, LOG_PHASE_FINALIZED) || is_in_phase(log, LOG_PHASE_NOT_STARTED);
    /* A library that has lost a peer ends the process too, but then there is no finding. */
    bool is_explained = log->has_error || !json_object_get(log->process, "phase");
    bool has_quit = log->has_died || (log->has_ended && is_running && !log->position);
    state->ended_itself |= log->has_aborted || (has_quit && is_explained);
    /* A rank that prints its own findings and gaps changes its status for them after logging it. */
    state->has_failed |= is_outside_mpi && !log->position && (log->has_ended || log->has_died) &&
                         (log->status || log->has_died || log->has_finding || log->has_gap);
    state->needs_all_ranks |= !is_in_phase(log, LOG_PHASE_NOT_STARTED) &&
                              strcmp(json_get_text(log->process, "level"), "local") != 0;
    state->killed +=
        !log->has_ended || json_object_get(log->position, "final") || (is_running && log->status);
}

static void judge_job(struct merge *merge, json_t *job, struct job_state *state)
{
    json_int_t ranks = json_get_integer(job, "ranks");
    json_int_t checked = json_get_integer(job, "ranks_checked");
    int killed = state->has_failed && !state->ended_itself ? 0 : state->killed;
    const char *name = merge_job_name(job);
    if (killed && (!state->ended_itself || !json_get_integer(job, "findings"))) {
        (state->ended_itself ? merge_remark : merge_gap)(
            merge, "%s was checked only in part: %d of its ranks did not run to the end (%s)", name,
            killed, state->ended_itself ? "the job aborted" : "killed, or timed out");
        state->has_gap |= !state->ended_itself;
    }
    if (killed && !state->ended_itself)
        json_object_set_new(job, "positions", json_array()); /* for positions.c to fill */
    /* When a job dies early, some ranks have not got to their first call. */
    if (checked < ranks && !state->ended_itself && !merge->is_of_one_rank) {
        bool is_gap = state->needs_all_ranks;
        (is_gap ? merge_gap : merge_remark)(
            merge, "this report covers %lld of the %lld ranks of %s", checked, ranks, name);
        state->has_gap |= is_gap;
    }
    json_object_set_new(job, "complete", json_boolean(!state->has_gap));
}

static void judge_marker(struct merge *merge, const char *path, const json_t *logged_jobs)
{
    char text[MARKER_BYTES_MAX], *job = text;
    if (file_read_start(path, text, sizeof text) < 0) {
        if (errno != ENOENT) /* or else it has been withdrawn, or moved */
            merge_gap(merge, "cannot read %s: %s", path, strerror(errno));
        return;
    }
    const char *reason = *text ? name_trim(strsep(&job, "\n")) : "the reason could not be written";
    if (text_starts_with(path_name(path), MARKER_OF_RUN))
        merge_gap(merge, "%s", reason);
    else if (!job ||
             !json_object_get(logged_jobs, name_trim(job))) /* or else its other ranks tell */
        merge_gap(merge, "a process was not checked: %s", reason);
}

/* Two kinds of marker come last, and only if they add something. Any gap may be the reason why a
 * launch has left no log. And the search of the processes also finds the programs that the shim has
 * noted, perhaps under another name. */
static void judge_markers(struct merge *merge, const json_t *logged_jobs)
{
    const char *path;
    json_t *unused;
    json_object_foreach (merge->markers, path, unused)
        if (!text_matches(path_name(path), MARKER_OF_LAUNCH "*|" MARKER_OF_SEARCH "*"))
            judge_marker(merge, path, logged_jobs);
    bool has_gap = json_array_size(merge->gaps), has_lost_preload = false;
    JSON_EACH (gap, merge->gaps)
        has_lost_preload |= text_matches(json_string_value(gap), "*" MARKER_LOST_PRELOAD);
    json_object_foreach (merge->markers, path, unused)
        if ((!has_gap && text_starts_with(path_name(path), MARKER_OF_LAUNCH)) ||
            (!has_lost_preload && text_starts_with(path_name(path), MARKER_OF_SEARCH)))
            judge_marker(merge, path, logged_jobs);
}

void merge_find_gaps(struct merge *merge)
{
    if (!json_array_size(merge->jobs))
        merge_gap(merge, MERGE_NOTHING_CHECKED);
    struct job_state *states =
        exit_if_null(calloc(json_array_size(merge->jobs) + 1, sizeof *states));
    json_t *logged_jobs = json_object();
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next) {
        bool has_gap = judge_log(merge, log) || log->has_gap;
        if (log->job < 0)
            continue;
        states[log->job].has_gap |= has_gap;
        add_rank_state(&states[log->job], log);
        if (*json_get_text(log->process, "job"))
            json_object_set_new(logged_jobs, json_get_text(log->process, "job"), json_true());
    }
    JSON_EACH (job, merge->jobs)
        judge_job(merge, job, &states[job_index]);
    judge_markers(merge, logged_jobs);
    json_decref(logged_jobs);
    free(states);
}
