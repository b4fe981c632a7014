#include "cli/doctor/self_test/sweep.h"

#include "base/hash_mix.h"
#include "base/hashing.h"

uint64_t sweep_random(uint64_t a, uint64_t b)
{
    return hash_number(hash_number(0, a), b);
}

/* No shift by a power of two maps it onto itself. Bytes stay below 0x7f, so that no four of them
 * can look like the mark of unwritten memory. */
static unsigned char pattern_byte(uint64_t key, size_t index)
{
    return (unsigned char)(hash_slot(key + index, 32) % 127);
}

void pattern_fill(unsigned char *bytes, size_t count, size_t stride, uint64_t seed)
{
    uint64_t key = sweep_random(seed, 0);
    for (size_t i = 0; i < count; i++)
        bytes[i * stride] = pattern_byte(key, i);
}

bool pattern_check(const struct trial *trial, const unsigned char *bytes, size_t count,
                   size_t stride, uint64_t seed)
{
    uint64_t key = sweep_random(seed, 0);
    for (size_t i = 0; i < count; i++) {
        if (bytes[i * stride] != pattern_byte(key, i)) {
            trial_failed(trial, "byte %zu on rank %d is %d, not %d", i, world_rank,
                         bytes[i * stride], pattern_byte(key, i));
            return false;
        }
    }
    return true;
}
