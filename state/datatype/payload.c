#include "state/datatype/payload.h"

#include "base/hashing.h"
#include "base/macros.h"

enum { CHUNK_BYTES = 4096 };

/* With a constant size, each copy is one move. */
static inline char *copy_run(char *to, uintptr_t from, size_t bytes)
{
    if (LIKELY(bytes == sizeof(uint64_t)))
        memcpy(to, (const void *)from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memcpy(to, (const void *)from, sizeof(uint32_t));
    else
        memcpy(to, (const void *)from, bytes);
    return to + bytes;
}

static bool pack_batch(const struct batch *runs, void *context)
{
    struct batch batch = *runs;
    char *next = *(char **)context;
    for (int64_t i = 0; i < batch.count; i++)
        next = copy_run(next, batch_address(&batch, i), batch_bytes(&batch, i));
    *(char **)context = next;
    return true;
}

void region_pack(struct region region, int64_t from, int64_t to, void *packed)
{
    char *next = packed;
    region_walk_batches(region, from, to, pack_batch, (void *)&next);
}

static const char *run_start(struct region region)
{
    return (const char *)((uintptr_t)region.address + (uintptr_t)region.type->true_lower_bound);
}

static NOINLINE uint64_t checksum_chunks(struct region region, int64_t bytes)
{
    _Alignas(64) char packed[CHUNK_BYTES];
    uint64_t checksum = 0;
    for (int64_t from = 0; from < bytes; from += CHUNK_BYTES) {
        int64_t size = bytes - from < CHUNK_BYTES ? bytes - from : CHUNK_BYTES;
        const char *chunk = packed;
        if (region_is_run(region))
            chunk = run_start(region) + from;
        else
            region_pack(region, from, from + size, packed);
        uint64_t hash = XXH3_64bits(chunk, (size_t)size);
        checksum = from == 0 ? hash : XXH3_64bits_withSeed(&hash, sizeof hash, checksum);
    }
    return checksum;
}

uint64_t region_checksum(struct region region, int64_t bytes)
{
    if (bytes > region_bytes(region))
        bytes = region_bytes(region);
    if (LIKELY(bytes > 0 && bytes <= CHUNK_BYTES && region_is_run(region)))
        return XXH3_64bits(run_start(region), (size_t)bytes);
    return checksum_chunks(region, bytes);
}
