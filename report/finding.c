#include "report/finding.h"

#include "base/hashing.h"
#include "base/options.h"
#include "report/blame.h"
#include "report/debugger.h"
#include "report/frames.h"
#include "report/identity.h"
#include "report/log.h"
#include "report/printing.h"
#include "report/rank.h"
#include "report/repeats.h"
#include "report/signal_safe.h"
#include "report/suppress.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <stdlib.h>

/* One more than a cause has, for a C++ binding that was not inlined. */
enum { OUTLINE_DEPTH = CAUSE_DEPTH + 1 };

struct finding {
    enum severity severity;
    struct repeat_counter *counter;
    uint64_t count;
    bool may_be_refused;
    json_t *ranks, *background;
    json_t *body;
};

static atomic_uint_fast64_t program_errors;

/* Repeats cannot be recognised without memory, so only the first finding of each rule is logged. */
static void report_without_memory(enum rule rule, enum severity severity, const char *call,
                                  const struct stack *stack)
{
    static atomic_bool was_reported[RULE_COUNT][2];
    bool is_warning = severity == SEVERITY_WARNING;
    rank_note_unchecked(RULES_ALL, "reporting", "out of memory");
    if (!atomic_exchange(&was_reported[rule][is_warning], true))
        signal_safe_emit(&(struct signal_safe_finding){.rule = rule,
                                                       .is_warning = is_warning,
                                                       .call = call,
                                                       .message = rule_table[rule].summary,
                                                       .stack = stack});
}

static struct finding *finding_create(uint64_t key, enum rule rule, enum severity severity,
                                      const char *call, const struct stack *stack,
                                      bool may_be_refused)
{
    symbols_prepare_thread();
    rank_claim_log();
    json_t *body = json_pack("{ss ss ss so so s[] s[] ss}", "severity", severity_name(severity),
                             "rule", rule_table[rule].name, "message", rule_table[rule].summary,
                             "call", json_text(call), "stack", frames_of_call(stack, call),
                             "related", "details", "help", rule_table[rule].help);
    suppress_finding(body);
    struct finding *finding = malloc(sizeof *finding);
    struct repeat_counter *counter = NULL;
    bool is_first = false;
    if (!body || !finding ||
        !(counter = repeats_add(key, finding_cause(body), finding_id(body), &is_first)))
        report_without_memory(rule, severity, call, stack);
    may_be_refused = may_be_refused && counter && refusals_await(counter, rule);
    if (!is_first) {
        free(finding);
        json_decref(body);
        return NULL;
    }
    *finding = (struct finding){severity, counter, .count = 1, may_be_refused, .body = body};
    return finding;
}

/* A fault deep in a library is reached on hundreds of paths, and to describe each takes long. So
 * where nothing would tell them apart, a new path counts as a repeat of one with its outline. */
static struct repeat_counter *count_repeat(uint64_t kind, const struct stack *stack, bool is_exact,
                                           uint64_t *key)
{
    *key = hash_number(kind, (uintptr_t)stack);
    struct repeat_counter *counter = repeats_count(*key, is_exact);
    if (counter || suppress_needs_whole_stacks())
        return counter;
    uint64_t key_of_stack = *key;
    *key = hash_number(kind, frames_outline(stack, OUTLINE_DEPTH));
    if ((counter = repeats_count(*key, is_exact)))
        repeats_add_key(key_of_stack, counter);
    return counter;
}

static struct finding *begin(enum rule rule, enum severity severity, const char *call,
                             const struct stack *stack, bool may_be_refused)
{
    if (severity == SEVERITY_ERROR && rule != RULE_WRONG_RESULT)
        program_errors++;
    if (!rule_enabled(rule))
        return NULL;
    int saved_errno = errno;
    call = call ? call : "";
    uint64_t key;
    struct repeat_counter *counter =
        count_repeat(hash_text(rule * 2 + severity, call), stack, may_be_refused, &key);
    if (counter && may_be_refused)
        refusals_await(counter, rule);
    struct finding *finding =
        counter ? NULL : finding_create(key, rule, severity, call, stack, may_be_refused);
    errno = saved_errno;
    return finding;
}

struct finding *finding_begin_in_call(enum rule rule, enum severity severity, const char *call,
                                      const struct stack *stack)
{
    return begin(rule, severity, call, stack, refusals_may_excuse(rule));
}

/* A message that is too long makes the call that completes its receive fail, now or later. */
struct finding *finding_begin_as(enum rule rule, enum severity severity, const char *call,
                                 const struct stack *stack)
{
    return begin(rule, severity, call, stack, rule == RULE_TRUNCATION && refusals_may_excuse(rule));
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

static json_t *labelled_stack(const char *label, int rank, const struct stack *stack)
{
    return json_pack("{so si so}", "label", json_text(label), "rank", rank_meant(rank), "stack",
                     frames_of_call(stack, NULL));
}

void finding_related(struct finding *finding, const char *label, int rank,
                     const struct stack *stack)
{
    if (stack)
        json_append_to(finding->body, "related", labelled_stack(label, rank, stack));
}

void finding_background(struct finding *finding, const char *label, const struct stack *stack)
{
    if (!stack)
        return;
    finding->background = finding->background ?: json_array();
    json_array_append_new(finding->background, labelled_stack(label, THIS_RANK, stack));
}

void finding_clue(struct finding *finding, enum clue_role role, const char *kind,
                  const struct stack *stack)
{
    json_t *frames = frames_of_stack(stack);
    clues_add(finding->body, role, kind, frames);
    json_decref(frames);
}

/* Unless the check has shown that place already. */
static void append_background(struct finding *finding)
{
    JSON_EACH (extra, finding->background) {
        bool is_shown = false;
        JSON_EACH (related, json_object_get(finding->body, "related"))
            is_shown |=
                json_equal(json_object_get(related, "stack"), json_object_get(extra, "stack"));
        if (!is_shown)
            json_append_to(finding->body, "related", json_incref(extra));
    }
    json_decref(finding->background);
}

void finding_evidence(struct finding *finding, const char *key, json_t *value)
{
    json_object_set_new(finding->body, key, value);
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

/* Takes the reference. */
static void show(json_t *record)
{
    bool is_error = strcmp(json_get_text(record, "severity"), "error") == 0;
    enum severity severity = is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
    bool is_own = !finding_is_third_party(record);
    if (is_own ? rank_record_finding(severity) : !log_is_collected())
        printing_show(record, severity);
    if (is_own && (is_error || severity_fails_run(severity)))
        debugger_wait();
    json_decref(record);
    if (options.halt_on_error && is_own && is_error)
        rank_end_job();
}

void finding_settle_call(enum call_outcome outcome)
{
    int saved_errno = errno;
    for (json_t *record; options.expect_errors && (record = refusals_settle(outcome));)
        show(record);
    errno = saved_errno;
}

void finding_emit(struct finding *finding)
{
    int saved_errno = errno;
    append_background(finding);
    blame_gather_evidence(finding->body);
    suppress_judge(finding->body);
    repeats_add_path(finding_cause(finding->body));
    if (!finding->ranks)
        finding_add_rank(finding, THIS_RANK);
    /* The members are in the order that the merger expects, so that it need not parse the rest of
     * a finding whose id it knows. */
    uint64_t id = finding_id(finding->body);
    json_t *record = json_pack("{ss ss so sI}", "type", "finding", "id", json_hash(id).text,
                               "ranks", finding->ranks, "count", (json_int_t)finding->count);
    json_object_update(record, finding->body);
    log_write(json_incref(record));
    rank_log_calls();
    repeats_start_logging(finding->counter, id);

    bool is_shown = !json_object_get(record, "suppressed") &&
                    !(finding->may_be_refused && refusals_hold_back(finding->counter, record));
    json_decref(finding->body);
    free(finding);
    if (is_shown)
        show(record);
    else
        json_decref(record);
    errno = saved_errno;
}
