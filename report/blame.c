/* Nearly every stack ends in the user's main, and a library passes on what it is given: a count, a
 * handle, a buffer, or the order in which it is called. So a fault is a library's only if all of it
 * happened within one call from the user's code, on things that are the library's own. */
#include "report/blame.h"

#include "base/names.h"
#include "report/function_text.h"
#include "report/own_code.h"
#include "report/rule.h"

#include <ctype.h>

/* Labels of related stacks: those that only give the setting, and those that say where an object
 * comes from, which may well be an earlier call. All others are steps of the fault itself. */
#define SETTING_LABELS "*communicator*|finalized here|*request @(is stored|before it)*"
#define ORIGIN_LABELS "*@(created|allocated|committed) here|mapped here"

/* What must be shown before a finding of a rule is a library's. */
enum evidence {
    NONE_SUFFICES = 0, /* an argument, or a call that was left out, can always explain it */
    SAME_CALL = 1,     /* the library made every step, in one call from the user's code */
    TWO_STEPS = 2,     /* which are at different places, and so not the user's call made twice */
    OWN_MEMORY = 4,    /* on its own variable, or on memory that it allocated in that call */
    OWN_CONSTANTS = 8, /* with datatypes and operations that its own lines spell out */
    FROM_ORIGIN = 16,  /* making the object counts as one of the two steps */
    OWN_TEXT = 32,     /* its function's source shows the whole fault; this does for TWO_STEPS */
};

static unsigned evidence_needed(enum rule rule)
{
    switch (rule) {
    case RULE_HANDLE_LEAK:
        return SAME_CALL;
    case RULE_FREED_IN_USE:
    case RULE_FREED_HANDLE:
    case RULE_REQUEST_MISUSE:
    case RULE_RMA_EPOCH:
    case RULE_RMA_RACE:
    case RULE_IO_RACE:
    case RULE_READY_SEND:
        return SAME_CALL | TWO_STEPS;
    case RULE_POTENTIAL_DEADLOCK:
        return SAME_CALL | TWO_STEPS | OWN_TEXT;
    case RULE_PENDING_REQUEST:
        return SAME_CALL | OWN_TEXT;
    case RULE_ALLOCATOR_MISMATCH:
    case RULE_UNCOMMITTED_DATATYPE:
        return SAME_CALL | TWO_STEPS | FROM_ORIGIN;
    case RULE_UNINIT_PAYLOAD:
    case RULE_INVALID_BUFFER:
    case RULE_BUFFER_OVERFLOW:
    case RULE_BUFFER_TYPE:
    case RULE_BUFFER_ALIAS:
    case RULE_BUFFER_OVERLAP:
    case RULE_BUFFER_IN_USE:
    case RULE_MEMCHECK:
        return SAME_CALL | OWN_MEMORY;
    case RULE_TYPE_MISMATCH:
    case RULE_COLLECTIVE_MISMATCH:
    case RULE_INVALID_REDUCTION:
        return SAME_CALL | OWN_CONSTANTS;
    default:
        return NONE_SUFFICES;
    }
}

/* A job that did not get to its end has not passed, whoever is at fault; nor has a wrong result. */
static bool always_fails(const json_t *finding)
{
    return text_matches(json_get_text(finding, "rule"), "deadlock|crash|stall|wrong-result") ||
           text_matches(json_get_text(finding, "message"),
                        "ranks make different collective calls*|ranks disagree on the root*");
}

/* The index of the innermost frame that is or may be the user's, or else the stack's size. */
static size_t caller_index(const json_t *stack, const json_t *stacks)
{
    JSON_EACH (frame, stack)
        if (own_code_of(frame, stacks) <= CODE_DOUBTFUL)
            return frame_index;
    return json_array_size(stack);
}

static bool is_done_by_library(const json_t *stack, const json_t *stacks)
{
    JSON_EACH (frame, stack) {
        enum code code = own_code_of(frame, stacks);
        if (code != CODE_RUNTIME)
            return code == CODE_OTHER;
    }
    return false;
}

static bool have_same(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key), *right = json_object_get(b, key);
    return left == right || json_equal(left, right);
}

static bool is_same_place(const json_t *a, const json_t *b)
{
    return have_same(a, b, "object") && have_same(a, b, "offset") && have_same(a, b, "line") &&
           have_same(a, b, "function");
}

/* As far as both go, since a deep stack is cut short. */
static bool is_same_path(const json_t *a, size_t from_a, const json_t *b, size_t from_b)
{
    for (; from_a < json_array_size(a) && from_b < json_array_size(b); from_a++, from_b++)
        if (!is_same_place(json_array_get(a, from_a), json_array_get(b, from_b)))
            return false;
    return true;
}

static bool share_a_function(const json_t *a, size_t a_count, const json_t *b, size_t b_count,
                             const json_t *stacks)
{
    for (size_t i = 0; i < a_count; i++) {
        const json_t *frame = json_array_get(a, i);
        const char *key = *json_get_text(frame, "function") ? "function" : "offset";
        for (size_t j = 0; j < b_count; j++)
            if (have_same(frame, json_array_get(b, j), key) &&
                have_same(frame, json_array_get(b, j), "object") &&
                own_code_of(frame, stacks) == CODE_OTHER)
                return true;
    }
    return false;
}

static bool is_same_call(const json_t *a, const json_t *b, const json_t *stacks)
{
    size_t in_a = caller_index(a, stacks), in_b = caller_index(b, stacks);
    if (!is_done_by_library(b, stacks) || !is_same_path(a, in_a, b, in_b))
        return false;
    /* A return address is one call. A line of a script may have several. */
    const json_t *caller = json_array_get(a, in_a);
    if (json_array_get(b, in_b) && json_object_get(caller, "offset") &&
        own_code_of(caller, stacks) == CODE_OWN)
        return true;
    return share_a_function(a, in_a, b, in_b, stacks);
}

static bool passes_object_of(const json_t *stack, const json_t *frame)
{
    JSON_EACH (other, stack)
        if (have_same(other, frame, "object"))
            return true;
    return false;
}

/* The owner is where a block was allocated, or the function that has the variable in its frame. */
static bool is_memory_of_library(const json_t *finding, const json_t *stacks)
{
    const json_t *stack = json_object_get(finding, "stack"),
                 *owner = json_object_get(finding, "owner"),
                 *object = json_object_get(finding, "static_in");
    if (object)
        return is_done_by_library(object, stacks) &&
               passes_object_of(stack, json_array_get(object, 0));
    JSON_EACH (related, json_object_get(finding, "related"))
        if (!owner && strcmp(json_get_text(related, "label"), "allocated here") == 0)
            owner = json_object_get(related, "stack");
    /* Of a function with inlined parts, we do not know which part has the variable. */
    size_t depth = json_array_size(owner);
    if (have_same(json_array_get(owner, 0), json_array_get(owner, depth - 1), "offset") &&
        caller_index(owner, stacks) < depth)
        return false;
    return is_same_call(stack, owner, stacks);
}

/* Libraries pack their callers' data into buffers of their own, unwritten or not. That data may lie
 * in memory that the library has handed out, and of a small block only the last caller is known. */
static bool may_be_copy_of_own(const json_t *finding, const json_t *stacks)
{
    const json_t *stack = json_object_get(finding, "stack");
    if (!json_object_get(finding, "unwritten_too")) /* nobody has looked */
        return rule_find(json_get_text(finding, "rule")) == RULE_UNINIT_PAYLOAD;
    JSON_EACH (origin, json_object_get(finding, "unwritten_too"))
        if ((caller_index(origin, stacks) < json_array_size(origin) ||
             passes_object_of(stack, json_array_get(origin, 0))) &&
            !is_same_call(stack, origin, stacks))
            return true;
    return false;
}

static bool has_word(const char *line, const char *word, size_t length)
{
    for (; *line; line++)
        if (strncasecmp(line, word, length) == 0 && !isalnum((unsigned char)line[length]))
            return true;
    return false;
}

static bool is_in_a_top_line(const char *word, size_t length, const json_t *stacks)
{
    JSON_EACH (stack, stacks) {
        const json_t *top = json_array_get(stack, 0);
        JSON_EACH (line, json_object_get(json_object_get(top, "statement"), "source"))
            if (has_word(json_string_value(line) ?: "", word, length))
                return true;
        if (has_word(json_get_text(top, "source"), word, length))
            return true;
    }
    return false;
}

/* Adds to `count` the constants such as MPI_INT in the text. False if the lines lack one. */
static bool lines_have_constants(const char *text, const json_t *stacks, size_t *count)
{
    while ((text = strstr(text, "MPI_"))) {
        size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (!islower((unsigned char)text[length]) && !text_starts_with(text, "MPI_COMM_")) {
            if (!is_in_a_top_line(text, length, stacks))
                return false;
            ++*count;
        }
        text += length;
    }
    return true;
}

static bool spells_out_constants(const json_t *finding, const json_t *stacks)
{
    const char *message = json_get_text(finding, "message");
    if (text_matches(message, "ranks disagree on the @(amount|arguments)*"))
        return false;
    size_t count = 0;
    bool has_all = lines_have_constants(message, stacks, &count);
    JSON_EACH (detail, json_object_get(finding, "details"))
        has_all &= lines_have_constants(json_string_value(detail) ?: "", stacks, &count);
    return has_all && count;
}

/* Somebody else's program, with no sign of a plugin or a script of the user's. */
static bool has_no_own_code(const json_t *stacks)
{
    bool is_other_program = false;
    JSON_EACH (stack, stacks) {
        if (caller_index(stack, stacks) < json_array_size(stack))
            return false;
        JSON_EACH (frame, stack)
            is_other_program |= own_code_is_other_program(frame);
    }
    return is_other_program;
}

static bool is_within_library(const json_t *finding, const json_t *stacks)
{
    unsigned needed = evidence_needed(rule_find(json_get_text(finding, "rule")));
    const json_t *stack = json_object_get(finding, "stack");
    if (needed == NONE_SUFFICES || !is_done_by_library(stack, stacks))
        return false;
    bool has_two_steps = false;
    JSON_EACH (related, json_object_get(finding, "related")) {
        const json_t *other = json_object_get(related, "stack");
        const char *label = json_get_text(related, "label");
        if (text_matches(label, SETTING_LABELS))
            continue;
        bool is_origin = text_matches(label, ORIGIN_LABELS) &&
                         !(needed & OWN_MEMORY && strcmp(label, "allocated here") == 0);
        if (is_origin ? !is_done_by_library(other, stacks) : !is_same_call(stack, other, stacks))
            return false;
        if (!is_origin || (needed & FROM_ORIGIN && is_same_call(stack, other, stacks)))
            has_two_steps |= !is_same_path(stack, 0, other, 0);
    }
    if (needed & OWN_TEXT)
        return (needed & TWO_STEPS && has_two_steps) ||
               json_is_true(json_object_get(finding, "fault_in_text"));
    return (!(needed & TWO_STEPS) || has_two_steps) &&
           (!(needed & OWN_CONSTANTS) || spells_out_constants(finding, stacks)) &&
           (!(needed & OWN_MEMORY) ||
            (is_memory_of_library(finding, stacks) && !may_be_copy_of_own(finding, stacks)));
}

bool blame_is_third_party(const json_t *finding)
{
    json_t *stacks = json_pack("[O]", json_object_get(finding, "stack"));
    JSON_EACH (related, json_object_get(finding, "related"))
        json_array_append(stacks, json_object_get(related, "stack"));
    json_array_append(stacks, json_object_get(finding, "owner"));
    json_array_append(stacks, json_object_get(finding, "static_in"));
    bool is_third_party = stacks && !always_fails(finding) &&
                          (has_no_own_code(stacks) || is_within_library(finding, stacks));
    json_decref(stacks);
    return is_third_party;
}

void blame_gather_evidence(json_t *finding)
{
    if (function_text_has_fault(finding))
        json_object_set_new(finding, "fault_in_text", json_true());
}

void blame_drop_needless_evidence(json_t *finding)
{
    if (finding_is_third_party(finding))
        json_array_clear(json_object_get(finding, "unwritten_too"));
    else
        json_object_del(finding, "unwritten_too");
}
