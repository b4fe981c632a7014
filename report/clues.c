#include "report/clues.h"

#include "base/hashing.h"
#include "base/json.h"
#include "base/names.h"
#include "report/clue_table.h"
#include "report/frames.h"
#include "report/rule.h"

#define QUERIES                                                                                    \
    "MPI_@(Abort|Error_*|Comm_rank|Comm_size|Wtime|Initialized|Finalized|Get_*|Wait|Test)*"

/* Patterns are slow on long texts, and those that the rows look for are short. */
static bool matches(const char *text, const char *patterns)
{
    return text && patterns && strlen(text) < 512 && text_matches(text, patterns);
}

/* A bit for each row that applies. It is kept, since a report may have thousands of findings. */
static uint64_t rows_of(enum rule rule)
{
    static _Atomic uint64_t known[RULE_COUNT];
    uint64_t bits = known[rule];
    for (size_t i = 0; !(bits >> 63) && i < clue_row_count; i++)
        bits |= (uint64_t)matches(rule_table[rule].name, clue_table[i].rules) << i;
    known[rule] = bits | 1ull << 63; /* which says that the others are known */
    return bits;
}

static const char *function_at(const json_t *stack, size_t index)
{
    return json_get_text(json_array_get(stack, index), "function");
}

static uint64_t hash_stack(uint64_t hash, const json_t *stack, enum extent extent)
{
    size_t depth = extent == SAME_CALL ? 3 : extent == SAME_ALLOCATION ? SIZE_MAX : 1;
    for (size_t i = 0; i < json_array_size(stack) && i < depth; i++) {
        hash = frame_hash_line(hash, json_array_get(stack, i));
        if (extent == SAME_ALLOCATION)
            hash = hash_text(hash, json_get_text(json_array_get(stack, i), "offset"));
    }
    return extent == SAME_SITE ? hash_text(hash, function_at(stack, 1)) : hash;
}

/* A stack that is cut short, or shows only an interpreter, is the same for many buffers. */
static bool tells_buffers_apart(const json_t *stack, const json_t *finding)
{
    const json_t *own = json_object_get(finding, "stack");
    return strcmp(function_at(stack, json_array_size(stack) - 1),
                  function_at(own, json_array_size(own) - 1)) == 0;
}

static bool says(const json_t *finding, const char *pattern)
{
    JSON_EACH (detail, json_object_get(finding, "details"))
        if (matches(json_string_value(detail), pattern))
            return true;
    return matches(json_get_text(finding, "message"), pattern);
}

static const char *detail_from(const json_t *finding, const char *words)
{
    const char *found = NULL;
    JSON_EACH (detail, json_object_get(finding, "details"))
        found = found ?: strstr(json_string_value(detail) ?: "", words);
    return found;
}

static void add(clue_list *clues, uint64_t key, enum clue_role role)
{
    (void)VECTOR_PUSH(clues, (struct clue){key, role});
}

static void add_of_history(clue_list *clues, uint64_t key, const json_t *calls)
{
    JSON_EACH (call, calls) {
        add(clues, frame_hash_line(key, call), CLUE_FOLLOWS);
        if (!matches(json_get_text(call, "function"), QUERIES))
            break;
    }
}

static void add_of_pass(clue_list *clues, uint64_t key, const json_t *stack)
{
    enum { NEAR_LINES = 8 };
    json_int_t line = json_get_integer(json_array_get(stack, 0), "line");
    if (!line || json_array_size(stack) < 2 || matches(function_at(stack, 0), "<module>"))
        return;
    key = hash_text(key, function_at(stack, 0));
    for (size_t i = 1; i < 3; i++)
        key = frame_hash_line(key, json_array_get(stack, i));
    add(clues, hash_number(key, line / NEAR_LINES), CLUE_SHARES);
    add(clues, hash_number(key, line / NEAR_LINES + 1), CLUE_SHARES);
}

static void add_of_stack(clue_list *clues, const struct clue_row *row, uint64_t key,
                         const json_t *finding, const json_t *holder)
{
    const json_t *stack = json_object_get(holder, "stack");
    if (row->extent == LAST_CALL)
        add_of_history(clues, key, stack);
    else if (row->extent == SAME_PASS)
        add_of_pass(clues, key, stack);
    else if (json_array_size(stack) &&
             (row->extent != SAME_ALLOCATION || tells_buffers_apart(stack, finding)))
        add(clues, hash_stack(key, stack, row->extent), row->role);
}

static void add_of_row(clue_list *clues, const struct clue_row *row, const json_t *finding)
{
    const char *rule = json_get_text(finding, "rule"), *detail = "";
    if ((row->says && !says(finding, row->says)) ||
        (row->detail && !(detail = detail_from(finding, row->detail))))
        return;
    uint64_t key = hash_text(hash_text(0, row->kind ?: rule), detail);
    if (row->has_headline)
        key = hash_text(key, json_get_text(finding, "message"));
    if (row->extent == NO_STACK)
        add(clues, key, row->role);
    else if (!row->label)
        add_of_stack(clues, row, key, finding, finding);
    JSON_EACH (related, json_object_get(finding, "related"))
        if (matches(json_get_text(related, "label"), row->label))
            add_of_stack(clues, row, key, finding, related);
}

static uint64_t key_of(const char *kind, const json_t *frames)
{
    return hash_stack(hash_text(hash_text(0, kind), ""), frames, SAME_CALL);
}

static void add_lost_transfer(clue_list *clues, const json_t *wait, int tag)
{
    char kind[64];
    int peers[] = {(int)json_get_integer(wait, "rank"), CLUE_ANY};
    for (size_t i = 0; i < LENGTH_OF(peers); i++) {
        snprintf(kind, sizeof kind, CLUE_LOST_TRANSFER, (int)json_get_integer(wait, "waits_for"),
                 peers[i], tag);
        add(clues, key_of(kind, NULL), CLUE_FOLLOWS);
    }
}

/* A rank that waits for a message may be waiting for one that the library has refused to send. */
static void add_of_wait(clue_list *clues, const json_t *finding, const json_t *wait)
{
    char waiter[32];
    snprintf(waiter, sizeof waiter, "rank %lld ", json_get_integer(wait, "rank"));
    JSON_EACH (detail, json_object_get(finding, "details")) {
        const char *text = json_string_value(detail) ?: "", *tag = strstr(text, " tag ");
        if (!tag || !text_starts_with(text, waiter))
            continue;
        add_lost_transfer(clues, wait, (int)strtol(tag + strlen(" tag "), NULL, 10));
        add_lost_transfer(clues, wait, CLUE_ANY);
    }
}

clue_list clues_of(const json_t *finding)
{
    clue_list clues = {0};
    enum rule rule = rule_find(json_get_text(finding, "rule"));
    for (size_t i = 0; rule != RULE_COUNT && i < clue_row_count; i++)
        if (rows_of(rule) >> i & 1)
            add_of_row(&clues, &clue_table[i], finding);
    JSON_EACH (clue, json_object_get(finding, "clues"))
        add(&clues, strtoull(json_get_text(clue, "key"), NULL, 16),
            (enum clue_role)json_get_integer(clue, "role"));
    if (rule == RULE_DEADLOCK)
        JSON_EACH (wait, json_object_get(finding, "waits"))
            add_of_wait(&clues, finding, wait);
    return clues;
}

void clues_add(json_t *finding, enum clue_role role, const char *kind, const json_t *frames)
{
    json_append_to(finding, "clues",
                   json_pack("{si ss}", "role", role, "key", json_hash(key_of(kind, frames)).text));
}
