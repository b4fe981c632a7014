/* ASan, LSan and TSan take the caller of malloc from its return address, and the rest of the stack
 * from frame pointers. Suppressions match on those, and LSan excuses the loader's blocks by them. A
 * frame of ours would spoil all that, so under a sanitizer each hook ends in a jump to the real
 * function, and learns of the block from the sanitizer's own callback. */
#pragma once

#include "interpose/allocator/tracking.h"

struct sanitizer {
    bool reports_blocks;
    bool reports_aligned_blocks; /* TSan does not */
};

extern struct sanitizer sanitizer __attribute__((visibility("hidden")));

/* Does nothing unless the next allocator is a sanitizer's. */
void sanitizer_connect(void);

/* Describes the block that this thread is about to ask for, as tracking_add would. */
void sanitizer_expect(size_t size, size_t written, enum block_kind kind, struct caller caller);
