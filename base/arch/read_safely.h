#pragma once

#include "base/own_memory.h"

#include <stdint.h>
#include <string.h>

/* Leaves zeros for what cannot be read. */
static inline void read_safely(uintptr_t address, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    own_memory_read(bytes, (const void *)address, size);
}
