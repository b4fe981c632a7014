/* Which elements of a buffer were never written: by paint, or by memcheck's exact record. */
#pragma once

#include "state/datatype/region.h"
#include "state/memory/fresh_pages.h"

#include <stddef.h>

struct evidence {
    /* Set by the caller. */
    struct call *call;
    const struct buffer *buffer;
    const char *parameter; /* if the buffer is only a part of that argument; else NULL */
    bool has_fresh_pages;
    unsigned earlier_scans; /* at this call site, each a chance for real data to look like paint */

    /* The first such element. */
    bool is_found;
    int region_index;
    int64_t packed_offset;
    uintptr_t address;     /* of its first unwritten byte */
    bool is_in_fresh_page; /* or in the zeros just before one, so the place is not exact */
    bool is_whole;         /* no element was written */

    struct page_query pages;
};

/* Both answer quickly if all is written. */
void evidence_from_paint(struct evidence *evidence);
void evidence_from_memcheck(struct evidence *evidence);
/* Zeroes the paint of a payload in which some was found, so that no receiver computes with NaNs. */
void evidence_zero_paint(struct evidence *evidence);

/* For those two. Visits each run of one basic type, with `region_index` set, until `visit` returns
 * false; returns false if it did. */
bool evidence_walk(struct evidence *evidence, bool (*visit)(const struct run *, void *context),
                   void *context);
void evidence_take(struct evidence *evidence, const struct run *run, uintptr_t address);

/* A complex number is two scalars. */
static inline size_t scalar_size(const struct basic_type *basic)
{
    return basic->format == FORMAT_COMPLEX ? basic->size / 2 : basic->size;
}

static inline bool scalar_is_real(const struct basic_type *basic)
{
    return basic->format == FORMAT_REAL || basic->format == FORMAT_COMPLEX;
}
