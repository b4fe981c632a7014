#include "checks/verify/checksum.h"

#include "base/arch/processor.h"
#include "base/hashing.h"
#include "state/datatype/payload.h"

enum { WIDE_REAL_BYTES = 16 };

static bool add_values(const struct run *run, void *context)
{
    uint64_t *checksum = context;
    bool is_wide = datatype_of_basic(run->basic)->has_wide_reals;
    int64_t step = is_wide ? WIDE_REAL_BYTES : run->basic->size;
    for (int64_t offset = 0; offset + step <= run->bytes; offset += step)
        *checksum = XXH3_64bits_withSeed(
            run->address + offset, is_wide ? LONG_DOUBLE_DATA_BYTES : (size_t)step, *checksum);
    return true;
}

uint64_t checksum_of(struct region region, int64_t bytes, unsigned traits)
{
    if (!(traits & CHECKSUM_SKIPS_PADDING))
        return region_checksum(region, bytes);
    uint64_t checksum = 0;
    region_walk_basics(region, bytes, add_values, &checksum);
    return checksum;
}
