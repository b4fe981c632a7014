#include "report/identity.h"

#include "base/hashing.h"
#include "base/macros.h"
#include "report/blame.h"

static uint64_t hash_kind(const json_t *finding)
{
    static const char *const keys[] = {"rule", "severity", "call", "suppressed"};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        hash = hash_text(hash, json_get_text(finding, keys[i]));
    return hash;
}

/* A finding without a stack of its own is identified by its first related one. */
static const json_t *identifying_stack(const json_t *finding)
{
    const json_t *stack = json_object_get(finding, "stack");
    if (json_array_size(stack))
        return stack;
    return json_object_get(json_array_get(json_object_get(finding, "related"), 0), "stack");
}

static uint64_t hash_except(uint64_t hash, const char *text, const char *ignored)
{
    for (; *text; text++)
        if (!strchr(ignored, *text))
            hash = hash * 131 + (unsigned char)*text;
    return hash_number(hash, 0);
}

static uint64_t hash_names(uint64_t hash, const json_t *frame)
{
    hash = hash_text(hash, json_get_text(frame, "function"));
    return hash_text(hash,
                     json_get_text(frame, json_get_integer(frame, "line") ? "file" : "object"));
}

static uint64_t hash_to_depth(const json_t *finding, size_t depth)
{
    uint64_t hash = hash_kind(finding);
    /* The user's fault must not count as a repeat of a library's, at the same lines of it. */
    if (finding_is_third_party(finding))
        hash = hash_text(hash_number(hash, 1), json_get_text(finding, "known_issue"));
    JSON_EACH (frame, identifying_stack(finding)) {
        if (frame_index == depth)
            break;
        json_int_t line = json_get_integer(frame, "line");
        hash = hash_names(hash, frame);
        hash = line ? hash_number(hash, line) : hash_text(hash, json_get_text(frame, "offset"));
    }
    /* Many tests have a main.c, and some will share a line number. */
    return hash_text(hash, json_get_text(json_array_get(identifying_stack(finding), 0), "path"));
}

uint64_t finding_id(const json_t *finding)
{
    return hash_to_depth(finding, SIZE_MAX);
}

uint64_t finding_cause(const json_t *finding)
{
    return hash_to_depth(finding, CAUSE_DEPTH);
}

uint64_t finding_site(const json_t *finding)
{
    return hash_except(hash_to_depth(finding, 1), json_get_text(finding, "message"), "0123456789");
}

uint64_t finding_fingerprint(const json_t *finding)
{
    const json_t *stack = identifying_stack(finding);
    uint64_t hash = hash_kind(finding);
    for (size_t i = 0; i < CAUSE_DEPTH && i < json_array_size(stack); i++)
        hash = hash_names(hash, json_array_get(stack, i));
    return hash_except(hash, json_get_text(json_array_get(stack, 0), "source"), " \t");
}
