/* Records as bytes, on their way to their target. Everything here needs rma_lock. */
#pragma once

#include "state/rma/rma_window.h"
#include "state/transport/byte_buffer.h"

/* Writes records of one window for one rank. Every piece keeps the byte buffer's size a multiple
 * of 8.
 */
struct packer {
    struct byte_buffer *byte_buffer;
    int world_rank;
    /* What the reader will have in hand. */
    const struct rma_window *window;
    const struct view *view;
    const struct datatype *type;
    const struct stack *stack;
};

void shipment_pack(struct packer *packer, const struct access_record *record);

/* Adds the records to `into`, with addresses in this rank's windows, until it holds `limit`.
 * False if some did not fit. */
bool shipment_unpack(const void *bytes, size_t size, struct records *into, uint32_t limit);
