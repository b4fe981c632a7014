#include "report/finding.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "base/options.h"
#include "report/frames.h"
#include "report/identity.h"
#include "report/log.h"
#include "report/rank.h"
#include "report/rank_internal.h"
#include "report/suppress.h"
#include "report/text.h"
#include "report/urgent.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* One logged finding, and how often its cause has come up. */
struct tally {
    uint64_t cause;
    char id[17];
    uint64_t count;
    uint64_t logged; /* 0 until the finding itself is in the log */
    UT_hash_handle hh;
};

/* A rule, call and stack that have been seen, so that a repeat needs no symbols. */
struct sighting {
    uint64_t key;
    struct tally *tally;
    UT_hash_handle hh;
};

struct finding {
    enum rule rule;
    enum severity severity;
    struct tally *tally;
    uint64_t count;
    json_t *ranks;
    json_t *body;
};

static struct lock tallies_lock;
static struct tally *tallies;
static struct sighting *sightings;
static atomic_uint_fast64_t program_errors;

static void log_repeats(const struct tally *tally, uint64_t more)
{
    if (more)
        log_write_plain("{\"type\":\"repeat\",\"id\":\"%s\",\"count\":%" PRIu64 "}", tally->id,
                        more);
}

/* The repeats that the caller must log. With the lock held. */
static uint64_t tally_take_unlogged(struct tally *tally)
{
    if (!tally->logged)
        return 0;
    uint64_t more = tally->count - tally->logged;
    tally->logged = tally->count;
    return more;
}

/* Counts a repeat if `key` is known. The log is kept within an eighth of the true count, which
 * takes about 150 records for a billion repeats. */
static bool count_repeat(uint64_t key)
{
    struct sighting *sighting;
    uint64_t more = 0;
    lock_acquire(&tallies_lock);
    HASH_FIND(hh, sightings, &key, sizeof key, sighting);
    struct tally *tally = sighting ? sighting->tally : NULL;
    if (tally && ++tally->count > tally->logged + tally->logged / 8)
        more = tally_take_unlogged(tally);
    lock_release(&tallies_lock);
    log_repeats(tally, more);
    return tally;
}

/* Links `key` to the tally of the finding's cause, and takes both blank records. Returns the tally
 * if the cause is new. */
static struct tally *tally_add(uint64_t key, const json_t *body, struct tally *fresh,
                               struct sighting *sighting)
{
    *fresh = (struct tally){.cause = finding_cause(body), .count = 1};
    struct tally *known;
    lock_acquire(&tallies_lock);
    HASH_FIND(hh, tallies, &fresh->cause, sizeof fresh->cause, known);
    if (!known)
        HASH_ADD(hh, tallies, cause, sizeof fresh->cause, fresh);
    *sighting = (struct sighting){.key = key, .tally = known ? known : fresh};
    HASH_ADD(hh, sightings, key, sizeof key, sighting);
    lock_release(&tallies_lock);
    if (!known)
        return fresh;
    free(fresh);
    count_repeat(key);
    return NULL;
}

/* Repeats cannot be told without memory, so only the first finding of each rule is logged. */
static void report_without_memory(enum rule rule, enum severity severity, const char *call,
                                  const struct stack *stack)
{
    static atomic_bool was_reported[RULE_COUNT][2];
    bool is_warning = severity == SEVERITY_WARNING;
    rank_note_unchecked(RULES_ALL, "reporting", "out of memory");
    if (!atomic_exchange(&was_reported[rule][is_warning], true))
        urgent_emit(&(struct urgent_finding){.rule = rule,
                                             .is_warning = is_warning,
                                             .call = call,
                                             .message = rule_table[rule].summary,
                                             .stack = stack});
}

static struct finding *finding_create(uint64_t key, enum rule rule, enum severity severity,
                                      const char *call, const struct stack *stack)
{
    symbols_prepare_thread();
    rank_claim_log();
    json_t *body = json_pack("{ss ss ss so so s[] s[] ss}", "severity", severity_name(severity),
                             "rule", rule_table[rule].name, "message", rule_table[rule].summary,
                             "call", json_text(call), "stack", frames_of_stack(stack), "related",
                             "details", "help", rule_table[rule].help);
    suppress_finding(body);
    struct finding *finding = malloc(sizeof *finding);
    struct tally *tally = malloc(sizeof *tally);
    struct sighting *sighting = malloc(sizeof *sighting);
    if (body && finding && tally && sighting) {
        tally = tally_add(key, body, tally, sighting);
    } else {
        free(sighting);
        free(tally);
        tally = NULL;
        report_without_memory(rule, severity, call, stack);
    }
    if (!tally) {
        free(finding);
        json_decref(body);
        return NULL;
    }
    *finding = (struct finding){rule, severity, tally, .count = 1, .body = body};
    return finding;
}

struct finding *finding_begin_as(enum rule rule, enum severity severity, const char *call,
                                 const struct stack *stack)
{
    if (severity == SEVERITY_ERROR && rule != RULE_WRONG_RESULT)
        program_errors++;
    if (!rule_enabled(rule))
        return NULL;
    int saved_errno = errno;
    call = call ? call : "";
    uint64_t key = hash_text(hash_number(rule * 2 + severity, (uintptr_t)stack), call);
    struct finding *finding =
        count_repeat(key) ? NULL : finding_create(key, rule, severity, call, stack);
    errno = saved_errno;
    return finding;
}

struct finding *finding_begin(enum rule rule, const char *call, const struct stack *stack)
{
    return finding_begin_as(rule, rule_table[rule].severity, call, stack);
}

uint64_t finding_program_errors(void)
{
    return program_errors;
}

void finding_message(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(finding->body, "message", json_text_format(format, arguments));
    va_end(arguments);
}

void finding_detail(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_append_to(finding->body, "details", json_text_format(format, arguments));
    va_end(arguments);
}

void finding_help(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(finding->body, "help", json_text_format(format, arguments));
    va_end(arguments);
}

static int rank_meant(int rank)
{
    return rank == THIS_RANK ? rank_number() : rank;
}

void finding_related(struct finding *finding, const char *label, int rank,
                     const struct stack *stack)
{
    if (!stack)
        return;
    json_t *frames = frames_of_stack(stack);
    json_append_to(finding->body, "related",
                   json_pack("{so si so}", "label", json_text(label), "rank", rank_meant(rank),
                             "stack", frames));
}

void finding_add_rank(struct finding *finding, int rank)
{
    rank = rank_meant(rank);
    if (!finding->ranks)
        finding->ranks = json_array();
    size_t index = json_array_size(finding->ranks);
    while (index && json_integer_value(json_array_get(finding->ranks, index - 1)) > rank)
        index--;
    if (!index || json_integer_value(json_array_get(finding->ranks, index - 1)) != rank)
        json_array_insert_new(finding->ranks, index, json_integer(rank));
}

void finding_add_wait(struct finding *finding, int rank, int waits_for, const char *label)
{
    json_append_to(finding->body, "waits",
                   json_pack("{si si so}", "rank", rank_meant(rank), "waits_for", waits_for,
                             "label", json_text(label ? label : "")));
}

void finding_set_count(struct finding *finding, uint64_t count)
{
    finding->count = count ? count : 1;
}

bool finding_is_suppressed(const struct finding *finding)
{
    return json_object_get(finding->body, "suppressed");
}

/* The members are in the order that merge/head.c expects, so that the merger need not
 * parse the rest of a finding whose id it knows. */
static json_t *finding_record(struct finding *finding)
{
    snprintf(finding->tally->id, sizeof finding->tally->id, "%016" PRIx64,
             finding_id(finding->body));
    if (!finding->ranks)
        finding_add_rank(finding, THIS_RANK);
    json_t *record = json_pack("{ss ss so sI}", "type", "finding", "id", finding->tally->id,
                               "ranks", finding->ranks, "count", (json_int_t)finding->count);
    json_object_update(record, finding->body);
    return record;
}

void finding_emit(struct finding *finding)
{
    int saved_errno = errno;
    json_t *record = finding_record(finding);
    log_write(json_incref(record));
    urgent_flush();
    lock_acquire(&tallies_lock);
    finding->tally->logged = 1;
    lock_release(&tallies_lock);

    bool is_shown = !json_object_get(record, "suppressed");
    if (is_shown && rank_record_finding(finding->severity))
        text_print_finding(record);
    bool halts = is_shown && options.halt_on_error && finding->severity == SEVERITY_ERROR;
    json_decref(record);
    json_decref(finding->body);
    free(finding);
    if (halts)
        rank_end_job();
    errno = saved_errno;
}

void findings_flush_counts(void)
{
    lock_acquire(&tallies_lock);
    for (struct tally *tally = tallies; tally; tally = tally->hh.next) {
        uint64_t more = tally_take_unlogged(tally);
        lock_release(&tallies_lock);
        log_repeats(tally, more);
        lock_acquire(&tallies_lock);
    }
    lock_release(&tallies_lock);
}

void findings_forget(void)
{
    tallies = NULL;
    sightings = NULL;
}
