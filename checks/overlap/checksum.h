/* The checksum that a buffer must keep while MPI only reads it. */
#pragma once

#include "state/datatype/payload.h"

#include <string.h>

/* A run of this size is its own checksum. */
static inline bool checksum_is_value(size_t bytes)
{
    return bytes >= sizeof(uint32_t) && bytes <= sizeof(uint64_t);
}

static inline uint64_t checksum_value(uintptr_t low, uintptr_t high)
{
    uint32_t first, last;
    memcpy(&first, (const void *)low, sizeof first);
    memcpy(&last, (const void *)(high - sizeof last), sizeof last);
    return (uint64_t)first << 32 | last;
}

uint64_t checksum_hash(const struct region *region);

/* For a region that is the run [low, high). */
static inline uint64_t checksum_of_run(const struct region *region, uintptr_t low, uintptr_t high)
{
    return checksum_is_value(high - low) ? checksum_value(low, high) : checksum_hash(region);
}
