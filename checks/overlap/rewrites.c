#include "checks/overlap/rewrites.h"

#include "report/finding.h"
#include "state/datatype/region.h"
#include "state/lifecycle.h"

#include <string.h>

struct byte_watch rewrites_begin(const struct call *call, const struct buffer *buffer)
{
    struct byte_watch watch = {0};
    struct region region = {buffer->address, buffer->count, buffer->type};
    uintptr_t low, high;
    /* Under valgrind the store itself is seen, and reading the buffer would be an error. */
    if (call_is_suspect(call) || lifecycle.is_under_valgrind || !rule_enabled(RULE_BUFFER_IN_USE) ||
        !region.type || !region_is_run(region) || !region_span(region, &low, &high))
        return watch;
    watch.length = high - low < WATCHED_BYTES ? (uint8_t)(high - low) : WATCHED_BYTES;
    memcpy(watch.seen, (const void *)low, watch.length);
    return watch;
}

bool rewrites_found(struct pending_buffer *pending_buffer)
{
    struct byte_watch *watch = &pending_buffer->watch;
    char now[WATCHED_BYTES];
    uint32_t changed = 0;
    memcpy(now, (const void *)pending_buffer->low, watch->length);
    for (unsigned i = 0; i < watch->length; i++)
        changed |= (uint32_t)(now[i] != watch->seen[i]) << i;
    memcpy(watch->seen, now, watch->length);
    bool is_rewritten = watch->changed & changed;
    watch->changed |= changed;
    return is_rewritten;
}
