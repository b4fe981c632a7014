/* Joins the findings of many logs by cause. */
#include "report/merge/merge.h"

#include "report/frames.h"
#include "report/identity.h"
#include "report/merge/head.h"
#include "report/secrets.h"
#include "report/suppress.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* What a finding's id, which stands for its rule, call and whole stack, has turned out to be. */
struct known_id {
    uint64_t id;
    struct merged_finding *finding; /* NULL if it is left out */
    UT_hash_handle hh;
};

static uint64_t id_of(const json_t *record)
{
    return hash_text(0, json_get_text(record, "id"));
}

static struct known_id *id_find(const struct merge *merge, uint64_t id)
{
    struct known_id *known;
    HASH_FIND(hh, merge->ids, &id, sizeof id, known);
    return known;
}

static struct known_id *id_add(struct merge *merge, uint64_t id, struct merged_finding *finding)
{
    struct known_id *known = merge_need(malloc(sizeof *known));
    *known = (struct known_id){.id = id, .finding = finding};
    HASH_ADD(hh, merge->ids, id, sizeof id, known);
    return known;
}

static struct merged_finding *finding_of_cause(const struct merge *merge, uint64_t cause)
{
    struct merged_finding *finding;
    HASH_FIND(hh, merge->findings, &cause, sizeof cause, finding);
    return finding;
}

static enum severity severity_named(const char *name)
{
    return strcmp(name, "warning") == 0 ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static int first_rank(const json_t *record)
{
    return (int)json_integer_value(json_array_get(json_object_get(record, "ranks"), 0));
}

/* Returns the finding that they count for, or NULL. */
static struct merged_finding *add_occurrences(struct merged_finding *finding,
                                              const struct rank_log *log, int64_t count)
{
    if (!finding || !finding->record)
        return NULL;
    if (finding->joined_to)
        finding = finding->joined_to;
    if (__builtin_add_overflow(finding->count, count > 0 ? count : 1, &finding->count))
        finding->count = INT64_MAX;
    return merge_need(int_set_add(&finding->logs, log->index) ? finding : NULL);
}

static void add_rank(struct merged_finding *finding, int64_t rank)
{
    if (finding && rank >= 0 && rank <= INT_MAX && !int_set_add(&finding->ranks, (int)rank))
        merge_need(NULL);
}

static void keep_record(struct merged_finding *finding, const json_t *record)
{
    free(finding->record);
    finding->record = merge_need(json_dumps(record, JSON_COMPACT));
    finding->fingerprint = finding_fingerprint(record);
    finding->record_rank = first_rank(record);
}

static bool is_disabled(const char *name)
{
    enum rule rule = rule_find(name);
    return rule != RULE_COUNT && rule_was_disabled(rule);
}

/* With that many findings the verdict is certain, so further ones need not be understood. */
static bool is_full(const struct merge *merge, enum severity severity)
{
    return merge->kept[severity] + merge->joined[severity] >= MERGE_FINDINGS_MAX;
}

/* The finding that another command has at the same site, if there is one. A second cause at one
 * site of one command stays apart: there the callers may well be at fault in different ways. */
static struct merged_finding *earlier_at_site(struct merge *merge, const struct rank_log *log,
                                              const json_t *record, uint64_t cause)
{
    uint64_t site = finding_site(record);
    char site_key[17];
    char visit_key[17];
    snprintf(site_key, sizeof site_key, "%" PRIx64, site);
    /* Commands may differ in nothing but a secret. */
    const char *command = json_get_text(log->process, "command");
    const char *job = strstr(command, SECRET_MASK) ? json_get_text(log->process, "job") : "";
    snprintf(visit_key, sizeof visit_key, "%" PRIx64, hash_text(hash_text(site, command), job));
    bool is_first_visit = !json_object_get(merge->sites, visit_key);
    json_object_set_new(merge->sites, visit_key, json_true());
    if (!json_object_get(merge->sites, site_key))
        json_object_set_new(merge->sites, site_key, json_integer((json_int_t)cause));
    uint64_t earlier_cause = json_get_integer(merge->sites, site_key);
    return is_first_visit ? finding_of_cause(merge, earlier_cause) : NULL;
}

/* NULL if the finding is left out. */
static struct merged_finding *finding_for(struct merge *merge, const struct rank_log *log,
                                          const json_t *record)
{
    if (is_disabled(json_get_text(record, "rule")))
        return NULL;
    uint64_t cause = finding_cause(record);
    struct merged_finding *finding = finding_of_cause(merge, cause);
    if (finding)
        return finding;
    enum severity severity = severity_named(json_get_text(record, "severity"));
    bool is_suppressed = json_object_get(record, "suppressed");
    if (!is_suppressed && is_full(merge, severity)) {
        merge->omitted[severity]++;
        return NULL;
    }
    finding = merge_need(malloc(sizeof *finding));
    *finding = (struct merged_finding){.cause = cause, .severity = severity};
    if (is_suppressed) {
        merge->suppressed++;
    } else {
        keep_record(finding, record);
        finding->joined_to = earlier_at_site(merge, log, record, cause);
        (finding->joined_to ? merge->joined : merge->kept)[severity]++;
    }
    HASH_ADD(hh, merge->findings, cause, sizeof cause, finding);
    return finding;
}

/* The lowest rank speaks for all, so that a report does not depend on timing. */
static bool speaks_for(int64_t rank, const struct merged_finding *finding)
{
    return finding && finding->record && rank < finding->record_rank;
}

static void note_finding_in(struct rank_log *log, const char *severity)
{
    log->has_finding = true;
    log->has_error |= severity_named(severity) == SEVERITY_ERROR;
}

bool merge_add_by_head(struct merge *merge, struct rank_log *log, const char *line, size_t size)
{
    struct finding_head head;
    bool is_repeat = finding_head_read_repeat(&head, line);
    if (!is_repeat && (line[size - 1] != '}' || !finding_head_read(&head, line)))
        return false;
    if (!is_repeat)
        note_finding_in(log, head.severity);
    uint64_t id = hash_text(0, head.id);
    const struct known_id *known = id_find(merge, id);
    if (!known && !is_repeat && is_full(merge, severity_named(head.severity))) {
        merge->omitted[severity_named(head.severity)] += !is_disabled(head.rule);
        known = id_add(merge, id, NULL);
    }
    if (!known || (!is_repeat && speaks_for(head.ranks[0], known->finding)))
        return false;
    struct merged_finding *finding = add_occurrences(known->finding, log, head.count);
    for (int i = 0; i < head.rank_count; i++)
        add_rank(finding, head.ranks[i]);
    return true;
}

bool merge_add_finding(struct merge *merge, struct rank_log *log, json_t *record)
{
    if (!*json_get_text(record, "rule") || !*json_get_text(record, "id"))
        return false;
    note_finding_in(log, json_get_text(record, "severity"));
    finding_resolve_places(record);
    suppress_finding(record);
    struct known_id *known = id_find(merge, id_of(record));
    if (!known)
        known = id_add(merge, id_of(record), finding_for(merge, log, record));
    if (speaks_for(first_rank(record), known->finding))
        keep_record(known->finding, record);
    struct merged_finding *finding =
        add_occurrences(known->finding, log, json_get_integer(record, "count"));
    JSON_EACH (rank, json_object_get(record, "ranks"))
        add_rank(finding, json_integer_value(rank));
    return true;
}

bool merge_add_repeat(struct merge *merge, const struct rank_log *log, const json_t *record)
{
    const struct known_id *known = id_find(merge, id_of(record));
    if (known)
        add_occurrences(known->finding, log, json_get_integer(record, "count"));
    return known;
}
