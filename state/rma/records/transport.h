/* Records as chunks, on their way to their target. Everything here needs order_lock. */
#pragma once

#include "state/rma/rma_window.h"

enum { ARRIVED_LIMIT = 1 << 18 }; /* records that one rank judges at a time */

/* Writes records for one rank. */
struct record_writer {
    struct byte_buffer *into;
    int world_rank;
    struct access_record last; /* what the reader knows already */
};

void records_write(struct record_writer *writer, const struct access_record *record);
/* The gaps that records may name, and that the target has not been told of. */
void records_write_gaps(struct record_writer *writer, struct rma_target *target);

/* Adds the records to `into`, with addresses in this rank's windows. False if some did not fit. */
bool records_read(const void *bytes, size_t size, record_list *into);
