/* What the cache of validated buffers knows of a call site, for a flow to keep. */
#pragma once

#include "state/call.h"

/* Any aligned run in the `size` bytes from `low` on passes with one datatype, until the counter
 * changes. */
struct memory_verdict {
    const _Atomic uint64_t *counter;
    uint64_t counted;
    uintptr_t minus_low; /* so that a leak checker sees no pointer */
    size_t size;
    int64_t least_bytes;       /* of the run: 1, or `size` if the verdict is on that run alone */
    const struct stack *stack; /* if it is on the stack, whose layout depends on the callers */
    uint8_t alignment_mask;
    bool is_scanned;
    uint16_t scan_site; /* its place in the thread's scans_at_site */
};

/* For a plain buffer that has just been accepted. False, with nothing changed, if there is no such
 * verdict. */
bool memory_verdict_find(struct call *call, const struct buffer *buffer,
                         struct memory_verdict *verdict);

/* For a run that the verdict covers, and that MPI reads. False if it needs a closer look. */
bool memory_run_is_written(const struct memory_verdict *verdict, uintptr_t low, uintptr_t high);

static ALWAYS_INLINE bool memory_verdict_covers(const struct memory_verdict *verdict,
                                                struct call *call, uintptr_t low, int64_t bytes)
{
    uintptr_t offset = low + verdict->minus_low;
    return bytes >= verdict->least_bytes && offset < verdict->size &&
           offset + bytes <= verdict->size && !(low & verdict->alignment_mask) &&
           verdict->counted == PEEK(*verdict->counter) &&
           (!verdict->stack || verdict->stack == call_stack(call));
}
