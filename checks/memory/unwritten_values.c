#include "checks/memory/unwritten_values.h"

#include "checks/memory/culprit.h"
#include "checks/report.h"
#include "state/memory/scan.h"

#include <inttypes.h>

enum { NEAR_MAX = 127 };

atomic_bool program_uses_huge_tags;

static bool is_paint(uint32_t word)
{
    return paint_matches(heap->paint, word) && receives_allow_word(word);
}

/* The paint that the number is, or is close to; else 0. */
static uint32_t paint_behind(int64_t number, int reach)
{
    uint32_t upper = (uint64_t)number >> 32;
    if (upper)
        return is_paint(upper) ? upper : 0;
    for (int offset = -reach; offset <= reach; offset++)
        if (is_paint((uint32_t)number + offset))
            return (uint32_t)number + offset;
    return 0;
}

bool number_is_unwritten(struct call *call, const char *name, int64_t number,
                         enum number_doubt doubt)
{
    uint32_t word =
        heap->is_painting ? paint_behind(number, doubt == NUMBER_IS_WRONG ? NEAR_MAX : 0) : 0;
    if (!word)
        return false;
    struct finding *finding = call_finding(call, RULE_INVALID_ARGUMENT);
    if (!finding)
        return true;
    bool is_exact = word == number || word == (uint64_t)number >> 32;
    finding_message(finding, "%s: %s %s never written", call->function->name, name,
                    is_exact ? "was" : "comes from a value that was");
    finding_detail(finding, "%s is %" PRId64 ", %s the pattern that mpiguard fills new memory with",
                   name, number, is_exact ? "which is" : "close to");
    struct culprit culprit = culprit_find(call, 0, word);
    if (!culprit_describe(finding, &culprit))
        finding_help(finding, "set it on every path before this call; without mpiguard it holds "
                              "whatever the memory held, often 0");
    finding_emit(finding);
    return true;
}

bool tag_is_unwritten(struct call *call, const char *name, int64_t tag)
{
    if (!PEEK(program_uses_huge_tags) && number_is_unwritten(call, name, tag, NUMBER_IS_WRONG))
        return true;
    POKE(program_uses_huge_tags, true);
    return false;
}

static bool has_unwritten_element(struct call *call, const struct call *described,
                                  const struct integers *array, int length)
{
    const char *name = array->width && array->values ? call_parameter_name(described, array) : NULL;
    for (int index = 0; name && index < length; index++)
        if (integers_at(*array, index) >= HUGE_TAG &&
            number_is_unwritten(call, phrase_of_element(name, index).text,
                                integers_at(*array, index), NUMBER_IS_WRONG))
            return true;
    return false;
}

bool count_is_unwritten(struct call *call, const struct call *described,
                        const struct buffer *buffer)
{
    return number_is_unwritten(call, call_parameter_name(described, &buffer->count) ?: "the count",
                               buffer->count, NUMBER_IS_WRONG) ||
           has_unwritten_element(call, described, &buffer->counts, buffer->block_count) ||
           has_unwritten_element(call, described, &buffer->displacements, buffer->block_count);
}
