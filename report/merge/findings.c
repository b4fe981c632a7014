/* Joins the findings of many logs by cause. */
#include "report/merge/merge.h"

#include "base/names.h"
#include "report/frames.h"
#include "report/identity.h"
#include "report/secrets.h"
#include "report/suppress.h"

#include <limits.h>
#include <stdlib.h>

/* What a finding's id, which stands for its rule, call and whole stack, has turned out to be. */
struct known_id {
    uint64_t id;
    struct merged_finding *finding; /* NULL if it is left out */
    UT_hash_handle hh;
};

static struct known_id *id_find(const struct merge *merge, const char *text)
{
    uint64_t id = hash_text(0, text);
    struct known_id *known;
    HASH_FIND(hh, merge->ids, &id, sizeof id, known);
    return known;
}

static struct known_id *id_add(struct merge *merge, const char *text,
                               struct merged_finding *finding)
{
    struct known_id *known = exit_if_null(malloc(sizeof *known));
    *known = (struct known_id){.id = hash_text(0, text), .finding = finding};
    HASH_ADD(hh, merge->ids, id, sizeof known->id, known);
    return known;
}

struct merged_finding *merge_finding_of_cause(const struct merge *merge, uint64_t cause)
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
    return exit_if_null(int_set_add(&finding->logs, log->index) ? finding : NULL);
}

static void add_rank(struct merged_finding *finding, int64_t rank)
{
    if (finding && rank >= 0 && rank <= INT_MAX && !int_set_add(&finding->ranks, (int)rank))
        exit_if_null(NULL);
}

static void keep_record(struct merged_finding *finding, const struct rank_log *log,
                        const json_t *record)
{
    free(finding->record);
    finding->record = exit_if_null(json_dumps(record, JSON_COMPACT));
    finding->fingerprint = finding_fingerprint(record);
    finding->record_rank = first_rank(record);
    merge_keep_clues(finding, log, record);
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
    /* Commands may differ in nothing but a secret. */
    const char *command = json_get_text(log->process, "command");
    const char *job = strstr(command, SECRET_MASK) ? json_get_text(log->process, "job") : "";
    struct json_hash key = json_hash(site),
                     visit = json_hash(hash_text(hash_text(site, command), job));
    bool is_first_visit = !json_object_get(merge->sites, visit.text);
    json_object_set_new(merge->sites, visit.text, json_true());
    if (!json_object_get(merge->sites, key.text))
        json_object_set_new(merge->sites, key.text, json_integer((json_int_t)cause));
    uint64_t earlier_cause = json_get_integer(merge->sites, key.text);
    return is_first_visit ? merge_finding_of_cause(merge, earlier_cause) : NULL;
}

/* NULL if the finding is left out. */
static struct merged_finding *finding_for(struct merge *merge, const struct rank_log *log,
                                          const json_t *record)
{
    if (rule_was_disabled(json_get_text(record, "rule")))
        return NULL;
    uint64_t cause = finding_cause(record);
    struct merged_finding *finding = merge_finding_of_cause(merge, cause);
    if (finding)
        return finding;
    enum severity severity = severity_named(json_get_text(record, "severity"));
    bool is_suppressed = json_object_get(record, "suppressed");
    bool is_third_party = finding_is_third_party(record);
    if (is_third_party && merge->third_party >= MERGE_FINDINGS_MAX) {
        merge->third_party++;
        return NULL;
    }
    if (!is_suppressed && !is_third_party && is_full(merge, severity)) {
        merge->omitted[severity]++;
        return NULL;
    }
    finding = exit_if_null(malloc(sizeof *finding));
    *finding = (struct merged_finding){
        .cause = cause, .severity = severity, .is_third_party = is_third_party};
    if (is_suppressed) {
        merge->suppressed++;
    } else {
        keep_record(finding, log, record);
        finding->joined_to = earlier_at_site(merge, log, record, cause);
        if (is_third_party)
            merge->third_party += !finding->joined_to;
        else
            (finding->joined_to ? merge->joined : merge->kept)[severity]++;
    }
    HASH_ADD(hh, merge->findings, cause, sizeof cause, finding);
    return finding;
}

/* The lowest rank's text is the one that is shown, so that a report does not depend on timing. */
static bool replaces_record(int64_t rank, const struct merged_finding *finding)
{
    return finding && finding->record && rank < finding->record_rank;
}

static void note_finding_in(struct rank_log *log, const char *severity)
{
    log->has_finding = true;
    log->has_error |= severity_named(severity) == SEVERITY_ERROR;
}

enum { WORD_BYTES = 64 };
#define DIGITS "0123456789"

/* Skips the text `before`, and takes the word after it: a run of `digits`, or if that is NULL, the
 * contents of a string without escapes. sscanf would do, but makes a merge half as long again. */
static bool take(const char **line, const char *before, const char *digits, char word[WORD_BYTES])
{
    if (!text_starts_with(*line, before))
        return false;
    const char *start = *line + strlen(before);
    size_t length = digits ? strspn(start, digits) : strcspn(start, "\"\\");
    if (!length || length >= WORD_BYTES)
        return false;
    *(char *)mempcpy(word, start, length) = '\0';
    *line = start + length;
    return true;
}

/* A large job logs the same few findings a million times. To merge those in seconds, only the start
 * of a line is read if it is exactly as ranks write it and its id is known. */
bool merge_add_by_head(struct merge *merge, struct rank_log *log, const char *line, size_t size)
{
    char id[WORD_BYTES], ranks[WORD_BYTES], count[WORD_BYTES], severity[WORD_BYTES],
        rule[WORD_BYTES];
    const struct known_id *known;
    if (line[size - 1] != '}')
        return false;
    if (take(&line, "{\"type\":\"repeat\",\"id\":\"", NULL, id)) {
        if (!take(&line, "\",\"count\":", DIGITS, count) || strcmp(line, "}") != 0 ||
            !(known = id_find(merge, id)))
            return false;
        add_occurrences(known->finding, log, strtoll(count, NULL, 10));
        return true;
    }
    if (!take(&line, "{\"type\":\"finding\",\"id\":\"", NULL, id) ||
        !take(&line, "\",\"ranks\":[", DIGITS ",", ranks) ||
        !take(&line, "],\"count\":", DIGITS, count) ||
        !take(&line, ",\"severity\":\"", NULL, severity) ||
        !take(&line, "\",\"rule\":\"", NULL, rule) || !text_starts_with(line, "\","))
        return false;
    note_finding_in(log, severity);
    if (!(known = id_find(merge, id)) && is_full(merge, severity_named(severity))) {
        merge->omitted[severity_named(severity)] += !rule_was_disabled(rule);
        known = id_add(merge, id, NULL);
    }
    if (!known || replaces_record(strtoll(ranks, NULL, 10), known->finding))
        return false;
    struct merged_finding *finding = add_occurrences(known->finding, log, strtoll(count, NULL, 10));
    for (char *rest = ranks; rest;)
        add_rank(finding, strtoll(strsep(&rest, ","), NULL, 10));
    return true;
}

/* A warning that a later finding has proven is not listed beside it. */
static void withdraw_warning(struct merge *merge, const char *id)
{
    const struct known_id *known = *id ? id_find(merge, id) : NULL;
    struct merged_finding *warning = known ? known->finding : NULL;
    if (!warning || !warning->record || warning->severity != SEVERITY_WARNING || warning->joined_to)
        return;
    --*(warning->is_third_party ? &merge->third_party : &merge->kept[SEVERITY_WARNING]);
    free(warning->record);
    warning->record = NULL;
}

bool merge_add_finding(struct merge *merge, struct rank_log *log, json_t *record)
{
    if (!*json_get_text(record, "rule") || !*json_get_text(record, "id"))
        return false;
    note_finding_in(log, json_get_text(record, "severity"));
    finding_resolve_places(record);
    suppress_judge(record);
    merge_note_for_baseline(merge, record);
    withdraw_warning(merge, json_get_text(record, "replaces"));
    struct known_id *known = id_find(merge, json_get_text(record, "id"));
    if (!known)
        known = id_add(merge, json_get_text(record, "id"), finding_for(merge, log, record));
    if (replaces_record(first_rank(record), known->finding))
        keep_record(known->finding, log, record);
    struct merged_finding *finding =
        add_occurrences(known->finding, log, json_get_integer(record, "count"));
    JSON_EACH (rank, json_object_get(record, "ranks"))
        add_rank(finding, json_integer_value(rank));
    return true;
}

bool merge_add_refusal(struct merge *merge, const json_t *record)
{
    const struct known_id *known = id_find(merge, json_get_text(record, "id"));
    if (known && known->finding)
        (known->finding->joined_to ?: known->finding)->expected++;
    return known;
}

bool merge_add_repeat(struct merge *merge, const struct rank_log *log, const json_t *record)
{
    const struct known_id *known = id_find(merge, json_get_text(record, "id"));
    if (known)
        add_occurrences(known->finding, log, json_get_integer(record, "count"));
    return known;
}

void merge_free_findings(struct merge *merge)
{
    HASH_FREE_EACH (known, merge->ids)
        continue;
    HASH_FREE_EACH (finding, merge->findings) {
        free(finding->record);
        int_set_clear(&finding->ranks);
        int_set_clear(&finding->logs);
        int_set_clear(&finding->jobs);
        VECTOR_FREE(&finding->node.clues);
    }
}
