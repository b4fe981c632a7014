/* Hashes of addresses and small numbers, cheap enough for the hot path. */
#pragma once

#include <stdint.h>

/* Its high bits depend on all of the key, and its low bits do not. */
static inline uint64_t hash_mix(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

/* An index into a table of 2^bits entries. */
static inline uint64_t hash_slot(uint64_t key, unsigned bits)
{
    return hash_mix(key) >> (64 - bits);
}

/* All of its bits are good, so it can name something across ranks. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t key = hash_mix(first ^ (first >> 29) ^ 0x2545f4914f6cdd1dU) + second;
    key = (key ^ (key >> 32)) * 0xd6e8feb86659fd93U;
    return key ^ (key >> 32);
}
