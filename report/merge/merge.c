/* The start and the end of a merge, and its totals. */
#include "report/merge/merge.h"

#include "base/files.h"
#include "base/names.h"
#include "report/log.h"
#include "report/suppress.h"

void merge_start(struct merge *merge)
{
    *merge = (struct merge){.sites = json_object(),
                            .remarks = json_array(),
                            .remarks_seen = json_object(),
                            .gaps = json_array(),
                            .markers = json_object(),
                            .jobs = json_array(),
                            .unused_suppressions = json_array()};
}

void merge_free(struct merge *merge)
{
    merge_free_findings(merge);
    HASH_FREE_EACH (log, merge->logs) {
        json_decref(log->process);
        json_decref(log->position);
    }
    json_t *values[] = {merge->sites,        merge->baseline,
                        merge->remarks,      merge->remarks_seen,
                        merge->gaps,         merge->markers,
                        merge->changed_call, merge->exploration,
                        merge->jobs,         merge->unused_suppressions};
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        json_decref(values[i]);
    free(merge->job_of_log);
}

static void remark_on_log(struct merge *merge, const struct rank_log *log)
{
    json_int_t version = json_get_integer(log->process, "log");
    if (version > LOG_VERSION)
        merge_remark(merge,
                     "some logs are from a newer version of mpiguard (log format %lld, not %d): "
                     "what this one does not know is skipped",
                     version, LOG_VERSION);
    if (log->unknown_lines)
        merge_remark(merge, "the log %s has %ld record%s of an unknown type: skipped",
                     path_name(log->path), log->unknown_lines, plural(log->unknown_lines));
}

/* A job that was aborted may be complete as a check, but has not reached all of its code. */
static bool has_run_to_end(const struct merge *merge)
{
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        if (log->has_aborted || log->has_died || !log->has_ended ||
            strcmp(json_get_text(log->process, "phase"), LOG_PHASE_RUNNING) == 0)
            return false;
    return merge_is_complete(merge) && !merge->has_command_failed;
}

void merge_finish(struct merge *merge)
{
    merge_group_jobs(merge);
    merge_settle_findings(merge);
    merge_find_gaps(merge);
    if (merge_omitted(merge))
        merge_remark(merge, "%zu more findings are left out: a report holds %d of each severity",
                     merge_omitted(merge), MERGE_FINDINGS_MAX);
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        remark_on_log(merge, log);
    merge_remark_on_positions(merge);
    merge->has_run_to_end = has_run_to_end(merge);
    for (const struct suppression *entry = suppress_entries(); entry; entry = entry->next)
        if (merge->has_run_to_end && suppress_is_unused(entry))
            json_array_append_new(merge->unused_suppressions,
                                  json_pack("{so so sI}", "name", json_text(entry->name), "file",
                                            json_text(entry->file), "line",
                                            (json_int_t)entry->line));
}

void merge_write_totals(FILE *out, const struct merge *merge)
{
    unsigned long long ranks = 0, calls = 0;
    JSON_EACH (job, merge->jobs) {
        ranks += json_get_integer(job, "ranks_checked");
        calls += json_get_integer(job, "calls");
    }
    size_t errors = merge_count(merge, SEVERITY_ERROR);
    size_t warnings = merge_count(merge, SEVERITY_WARNING);
    size_t jobs = json_array_size(merge->jobs);
    if (errors || warnings)
        fprintf(out, "%zu error%s and %zu warning%s", errors, plural(errors), warnings,
                plural(warnings));
    else
        fputs(merge->third_party ? "no findings of your own" : "no findings", out);
    fprintf(out, " in %zu job%s (%llu rank%s, %llu MPI call%s)", jobs, plural(jobs), ranks,
            plural(ranks), calls, plural(calls));
    if (merge->folded)
        fprintf(out, "; %zu more follow%s from %s", merge->folded, merge->folded == 1 ? "s" : "",
                errors + warnings == 1 ? "it" : "them");
    if (merge->expected)
        fprintf(out, "; %zu expected", merge->expected);
    if (merge->third_party)
        fprintf(out, "; %zu in third-party code", merge->third_party);
    if (merge->suppressed)
        fprintf(out, "; %zu suppressed", merge->suppressed);
    if (!merge_is_complete(merge))
        fputs("; the check is incomplete", out);
}
