#include "checks/overlap/overlap.h"

#include "state/datatype/intersection.h"

#include <inttypes.h>
#include <stdio.h>

void finding_shared_byte(struct finding *finding, const char *name, int block, struct region region,
                         uintptr_t address)
{
    struct element element;
    if (!region_element_holding(region, address, &element))
        return;
    char place[32] = "";
    if (block >= 0)
        snprintf(place, sizeof place, ", block %d", block);
    finding_detail(finding, "%s%s: element %" PRId64 " of %" PRId64 " (%s) is shared", name, place,
                   element.index,
                   region_bytes(region) / region.type->size * region.type->element_count,
                   element.basic->name);
}

static bool block_is_used(const struct buffer *buffer, int block)
{
    return !buffer->has_unused_blocks ||
           (block != buffer->own_block &&
            (!buffer->peers || buffer->peers[block] != MPI_PROC_NULL));
}

int finding_shared_byte_of_buffer(struct finding *finding, const char *name,
                                  const struct buffer *buffer, uintptr_t address, int limit)
{
    int found = 0;
    for (int block = 0; block < buffer->block_count && found < limit; block++) {
        struct region region = buffer_block(buffer, block);
        if (region.count > 0 && block_is_used(buffer, block) &&
            region_intersects_range(region, address, address + 1, NULL)) {
            finding_shared_byte(finding, name, buffer->block_count > 1 ? block : -1, region,
                                address);
            found++;
        }
    }
    return found;
}
