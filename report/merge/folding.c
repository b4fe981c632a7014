/* Finds the cause of a finding: another one, beneath which it is put, or an exception. */
#include "base/must_push.h"
#include "report/blame.h"
#include "report/merge/merge.h"

#include "base/names.h"

#include <stddef.h>

/* Leaks are found all at once and in no order, so they go by their lines. Receives come first,
 * since a send may share its handle with others, and its line is then a guess. */
static uint64_t sequence_of(const json_t *record, const struct rank_log *log)
{
    if (!text_matches(json_get_text(record, "rule"), "pending-request|handle-leak"))
        return log->lines;
    uint64_t lines = strstr(json_get_text(record, "call"), "send") != NULL;
    for (size_t i = 0; i < 3; i++)
        lines = lines << 20 |
                json_get_integer(json_array_get(json_object_get(record, "stack"), i), "line");
    return lines;
}

void merge_keep_clues(struct merged_finding *finding, const struct rank_log *log,
                      const json_t *record)
{
    VECTOR_FREE(&finding->node.clues);
    finding->node = (struct cause_node){.rule = rule_find(json_get_text(record, "rule")),
                                        .severity = finding->severity,
                                        .jobs = &finding->jobs};
    finding->record_log = log;
    finding->sequence = sequence_of(record, log);
    if (!finding_is_third_party(record))
        finding->node.clues = clues_of(record);
}

/* Not by the time, so that the same finding stands for its cause in every run. */
static int compare_precedence(const void *left, const void *right)
{
    const struct merged_finding *a = *(struct merged_finding *const *)left,
                                *b = *(struct merged_finding *const *)right;
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    if (a->record_rank != b->record_rank)
        return a->record_rank < b->record_rank ? -1 : 1;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->cause > b->cause) - (a->cause < b->cause);
}

static void find_unwinding_ranks(struct merge *merge)
{
    size_t count = 0;
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next)
        if (count < LENGTH_OF(merge->unwinding) && *json_get_text(log->process, "finalized_when"))
            merge->unwinding[count++] = log;
}

static bool is_about_finalize(const struct merged_finding *finding)
{
    enum rule rule = finding->node.rule;
    return rule == RULE_PENDING_REQUEST || rule == RULE_UNRECEIVED_MESSAGE ||
           rule == RULE_USE_AFTER_FINALIZE ||
           ((rule == RULE_DEADLOCK || rule == RULE_STALL || rule == RULE_COLLECTIVE_MISMATCH) &&
            strstr(finding->record, "MPI_Finalize"));
}

void merge_add_exceptions(const struct merge *merge, const struct merged_finding *finding,
                          json_t *value)
{
    for (size_t i = 0; i < LENGTH_OF(merge->unwinding) && merge->unwinding[i]; i++) {
        const json_t *process = merge->unwinding[i]->process,
                     *rank = json_object_get(process, "rank");
        bool is_involved = merge->unwinding[i] == finding->record_log;
        JSON_EACH (member, json_object_get(value, "ranks"))
            is_involved |= json_equal(member, rank);
        if (!is_involved || !is_about_finalize(finding) ||
            strcmp(json_get_text(process, "job"),
                   json_get_text(finding->record_log->process, "job")) != 0)
            continue;
        json_append_to(value, "details",
                       json_sprintf("rank %lld called MPI_Finalize %s", json_integer_value(rank),
                                    json_get_text(process, "finalized_when")));
        json_set_text(value, "help",
                      "start from that exception; a rank that fails alone should call MPI_Abort, "
                      "and not MPI_Finalize");
    }
}

void merge_fold(struct merge *merge)
{
    find_unwinding_ranks(merge);
    VECTOR(struct merged_finding *) sorted = {0};
    MERGE_EACH_LISTED (finding, merge) {
        finding->folded_into = finding->next_consequence = NULL;
        MUST_PUSH(&sorted, finding);
    }
    VECTOR_SORT(&sorted, compare_precedence);
    struct cause_index index = {0};
    VECTOR_EACH (finding, &sorted)
        causes_add(&index, &(*finding)->node);
    VECTOR_EACH (finding, &sorted)
        causes_link(&index, &(*finding)->node);
    for (size_t i = sorted.count; i-- > 0;) {
        struct merged_finding *finding = sorted.items[i];
        struct merged_finding *root =
            CONTAINER_OF(causes_root(&finding->node), struct merged_finding, node);
        if (root == finding)
            continue;
        finding->folded_into = root;
        finding->next_consequence = root->next_consequence;
        root->next_consequence = finding;
    }
    causes_clear(&index);
    VECTOR_FREE(&sorted);
}
