/* Finds the elements of a buffer that were never written: by the paint that new memory is filled
 * with, or by memcheck's exact record. */
#pragma once

#include "base/hash_mix.h"
#include "state/datatype/region.h"
#include "state/descriptors.h"
#include "state/memory/fresh_pages.h"
#include "state/memory/thread_cache.h"
#include "state/pending/pending_buffer.h"

struct position {
    bool is_found;
    int region_index;
    int64_t packed_offset;
    uintptr_t address;
};

struct evidence {
    /* Set by the caller. */
    struct call *call;
    const struct buffer *buffer;
    bool has_fresh_pages;
    unsigned earlier_scans; /* at this call site, each a chance for real data to look like paint */

    int region_index;      /* that a walk has reached */
    struct position first; /* the first unwritten byte */
    uint32_t word;         /* the paint there, or 0 */
    bool is_in_fresh_page; /* or in the zeros just before one, so the place is not exact */
    bool is_whole;         /* no element was written */

    struct page_query pages;
};

/* Both answer quickly if all is written. */
void evidence_from_paint(struct evidence *evidence);
void evidence_from_memcheck(struct evidence *evidence);
/* Whether any word of it matches the paint. It reads fresh pages too. */
bool evidence_has_paint(const struct buffer *buffer);

/* These visit parts of runs, in order: the bytes that are certainly paint; those and fresh pages;
 * and the bytes that memcheck holds to be wholly undefined. */
typedef void unwritten_visitor(const struct run *run, uintptr_t low, uintptr_t high, void *context);
void evidence_visit_paint(const struct buffer *buffer, unwritten_visitor *visit, void *context);
void evidence_visit_unwritten(struct evidence *evidence, unwritten_visitor *visit, void *context);
void evidence_visit_undefined(struct evidence *evidence, unwritten_visitor *visit, void *context);

/* Visits each run of one basic type, with `region_index` set, until `visit` returns false. Returns
 * false if it did. */
static inline bool evidence_walk(struct evidence *evidence,
                                 bool (*visit)(const struct run *, void *context), void *context)
{
    int count = buffer_region_count(evidence->buffer);
    for (evidence->region_index = 0; evidence->region_index < count; evidence->region_index++) {
        struct region region = buffer_region(evidence->buffer, evidence->region_index);
        if (region.count > 0 && !region_walk_basics(region, WALK_EVERYTHING, visit, context))
            return false;
    }
    return true;
}

static inline struct position position_of(const struct evidence *evidence, const struct run *run,
                                          uintptr_t address)
{
    int64_t offset = run->packed_offset + (int64_t)(address - (uintptr_t)run->address);
    return (struct position){true, evidence->region_index, offset, address};
}

static inline bool scalar_is_real(const struct basic_type *basic)
{
    return basic->format == FORMAT_REAL || basic->format == FORMAT_COMPLEX;
}

/* The address bits that are 0 in an array of this type. */
static inline unsigned alignment_mask(const struct basic_type *basic)
{
    size_t size = basic ? scalar_size(basic) : 1;
    return ((size & -size) - 1) % sizeof(double);
}

/* Whether MPI computes with each of its bits. The program's own operation may skip some. */
static inline bool buffer_is_operand(const struct call *described, const struct buffer *buffer)
{
    const struct collective *collective = (const struct collective *)described;
    return buffer->is_reduced && (described->function->descriptor != DESCRIPTOR_COLLECTIVE ||
                                  (collective->operation && collective->operation->name));
}

static inline bool buffer_may_be_pending(const struct buffer *buffer)
{
    for (int index = 0, count = buffer_region_count(buffer); index < count; index++) {
        struct region region = buffer_region(buffer, index);
        if (region.count > 0 && pending_may_meet(USAGES_ALL, region))
            return true;
    }
    return false;
}

/* How often this call site's payloads have been scanned without a finding. It saturates. */
static inline uint16_t *scans_at_site(const struct call *call)
{
    uint64_t key = (uintptr_t)call->return_address ^ (uintptr_t)call->frame << 16;
    return &memory_thread_cache->scans_at_site[hash_slot(key, SCAN_SITE_BITS)];
}

/* In payload.c, for a valid buffer that MPI will read. `parameter` is NULL unless the buffer is
 * only a part of an argument. Returns whether it may still have fresh pages. */
bool payload_check(struct call *call, struct call *described, const struct buffer *buffer,
                   const char *parameter, bool has_fresh_pages);
