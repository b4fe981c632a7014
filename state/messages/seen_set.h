/* Tells a hash that is seen for the first time. It has a fixed size, and so may forget. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SEEN_SET_ROWS = 512, SEEN_SET_WAYS = 4 };

struct seen_set {
    uint64_t latest;
    uint32_t seen[SEEN_SET_ROWS][SEEN_SET_WAYS];
};

static inline bool seen_set_add(struct seen_set *seen_set, uint64_t hash)
{
    if (hash == seen_set->latest)
        return false;
    seen_set->latest = hash;
    uint32_t *set = seen_set->seen[hash % SEEN_SET_ROWS];
    uint32_t print = (uint32_t)(hash >> 32) | 1;
    for (int way = 0; way < SEEN_SET_WAYS; way++)
        if (set[way] == print)
            return false;
    __builtin_memmove(set + 1, set, (SEEN_SET_WAYS - 1) * sizeof *set);
    set[0] = print;
    return true;
}
