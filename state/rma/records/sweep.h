/* Finds the accesses that share bytes, without trying every pair. */
#pragma once

#include "state/rma/records/record.h"

/* Records that are alike, in the order in which they were issued. */
struct series {
    struct access_record *first;
    uint32_t count;
};

/* The series that starts at `first`, among sorted records. */
struct series series_at(struct access_record *first, const struct access_record *end);

struct sweep {
    /* Records of one class, other than SWEEP_NO_CLASS, never conflict with each other. */
    uint64_t (*class_of)(const struct access_record *record);
    /* For two series that may share a byte, and for a series of no class with itself. */
    void (*visit)(struct sweep *sweep, struct series a, struct series b);
};

enum { SWEEP_NO_CLASS = 0 };

/* False if all the records, of which there must be some, are of one class. */
bool sweep_is_needed(const struct sweep *sweep, const struct access_record *records,
                     uint32_t count);

/* Sorts the records; those without bytes come last, by window and fence. Returns how many have
 * bytes. */
uint32_t sweep_sort(struct access_record *records, uint32_t count);

/* For sorted records with bytes. False if it gave up, because memory ran out or the pairs were out
 * of all proportion. */
bool sweep_run(struct sweep *sweep, struct access_record *records, uint32_t count);

/* Finds a member of each series such that neither precedes the other. `precedes` must stay true
 * for any earlier member on its left and any later one on its right. */
bool series_find_unordered(struct series a, struct series b,
                           bool (*precedes)(const struct access_record *earlier,
                                            const struct access_record *later, void *context),
                           void *context, const struct access_record **found_a,
                           const struct access_record **found_b);
