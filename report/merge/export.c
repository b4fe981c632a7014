/* Gives merged findings their jobs and final fingerprints, and turns them into JSON. */
#include "report/merge/merge.h"

#include "base/names.h"

static int compare_severities(const struct merged_finding *a, const struct merged_finding *b)
{
    return (int)b->severity - (int)a->severity;
}

static bool ends_job(const struct merged_finding *finding)
{
    enum rule rule = finding->node.rule;
    return rule == RULE_DEADLOCK || rule == RULE_CRASH || rule == RULE_MISSING_FINALIZE;
}

/* Whatever else was found on any rank came before the end of the job, and may be its cause. */
static int compare_for_reading(const struct merged_finding *a, const struct merged_finding *b)
{
    return a->is_third_party - b->is_third_party ?: compare_severities(a, b) ?: ends_job(a) - ends_job(b);
}

static bool is_abort(const struct merged_finding *finding)
{
    json_t *record = finding->node.rule == RULE_CRASH ? json_loads(finding->record, 0, NULL) : NULL;
    bool aborts = text_starts_with(json_get_text(record, "message"), "the program calls MPI_Abort");
    json_decref(record);
    return aborts;
}

/* A suite that passes although one of its jobs has aborted was testing just that. */
static void settle_expected(struct merge *merge)
{
    for (struct merged_finding *finding = merge->findings; finding; finding = finding->hh.next) {
        if (!finding->record || finding->joined_to)
            continue;
        if (options.expect_errors && !merge->has_command_failed && is_abort(finding))
            finding->expected = finding->count;
        merge->expected += finding->expected;
        *(finding->is_third_party ? &merge->third_party : &merge->kept[finding->severity]) -=
            merge_is_expected(finding);
    }
}

/* Turns the logs that a finding came from into its jobs. */
static void settle_jobs(struct merge *merge, struct merged_finding *finding)
{
    for (size_t i = 0; i < finding->logs.count; i++) {
        int job = merge->job_of_log[finding->logs.members[i]];
        if (job >= 0 && !int_set_add(&finding->jobs, job))
            exit_if_null(NULL);
    }
    int_set_clear(&finding->logs);
    int_set_settle(&finding->jobs);
}

static void count_in_totals(struct merge *merge, const struct merged_finding *finding)
{
    if (finding->folded_into) {
        merge->kept[finding->severity]--;
        merge->folded++;
        return;
    }
    for (size_t i = 0; i < finding->jobs.count; i++)
        json_add_integer(json_array_get(merge->jobs, finding->jobs.members[i]), "findings", 1);
}

void merge_settle_findings(struct merge *merge)
{
    HASH_SORT(merge->findings, compare_severities); /* it is stable */
    settle_expected(merge);
    json_t *seen = json_object();
    MERGE_EACH_LISTED (finding, merge) {
        settle_jobs(merge, finding);
        /* Equal lines in one function get their fingerprints in the order in which they ran. */
        struct json_hash key = json_hash(finding->fingerprint);
        finding->fingerprint = hash_number(finding->fingerprint, json_get_integer(seen, key.text));
        json_add_integer(seen, key.text, 1);
    }
    json_decref(seen);
    merge_fold(merge);
    MERGE_EACH_LISTED (finding, merge)
        count_in_totals(merge, finding);
    HASH_SORT(merge->findings, compare_for_reading);
}

static json_t *int_set_json(struct int_set *set)
{
    int_set_settle(set);
    json_t *array = json_array();
    for (size_t i = 0; i < set->count; i++)
        json_array_append_new(array, json_integer(set->members[i]));
    return array;
}

json_t *merge_finding_json(const struct merge *merge, struct merged_finding *finding)
{
    json_t *record = exit_if_null(json_loads(finding->record, 0, NULL));
    json_t *value = exit_if_null(json_pack(
        "{ss ss ss ss so sI so ss s[] s[] s[] ss}", "rule", json_get_text(record, "rule"),
        "severity", severity_name(finding->severity), "message", json_get_text(record, "message"),
        "call", json_get_text(record, "call"), "ranks", int_set_json(&finding->ranks), "count",
        (json_int_t)(finding->count - finding->expected), "jobs", int_set_json(&finding->jobs),
        "fingerprint", json_hash(finding->fingerprint).text, "details", "stack", "related", "help",
        json_get_text(record, "help")));
    static const char *const arrays[] = {"details", "stack", "related", "waits"};
    for (size_t i = 0; i < LENGTH_OF(arrays); i++)
        if (json_is_array(json_object_get(record, arrays[i])))
            json_object_set(value, arrays[i], json_object_get(record, arrays[i]));
    if (finding->is_third_party)
        json_object_set_new(value, "third_party", json_true());
    json_object_set(value, "known_issue", json_object_get(record, "known_issue"));
    json_object_set(value, "replay", json_object_get(record, "replay"));
    merge_add_exceptions(merge, finding, value);
    if (json_array_size(merge->jobs) > 1)
        JSON_EACH (job, json_object_get(value, "jobs"))
            json_append_to(
                value, "tests",
                json_string(merge_job_name(json_array_get(merge->jobs, json_integer_value(job)))));
    for (struct merged_finding *next = finding->folded_into ? NULL : finding->next_consequence;
         next; next = next->next_consequence)
        json_append_to(value, "consequences", merge_finding_json(merge, next));
    json_decref(record);
    return value;
}
