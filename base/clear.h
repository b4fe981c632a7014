#pragma once

#include "base/macros.h"

/* memset to zero, for a constant size of up to 1 KiB. For such sizes the compiler would choose a
 * loop, or an instruction that is slow to start; this is only the stores, less those that later
 * ones overwrite. */
static ALWAYS_INLINE void clear_unrolled(void *start, size_t size)
{
    typedef char chunk __attribute__((vector_size(16), may_alias, aligned(1)));
    size_t count = size / sizeof(chunk);
#pragma GCC unroll 64
    for (size_t index = 0; index < count; index++)
        ((chunk *)start)[index] = (chunk){0};
    __builtin_memset((chunk *)start + count, 0, size % sizeof(chunk));
}
