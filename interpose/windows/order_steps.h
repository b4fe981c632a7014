/* The one-sided steps around each clock that leaves or arrives with a message or a collective. */
#pragma once

#include "state/call.h"
#include "state/transport/byte_buffer.h"

/* Whether this rank has ever had a window that is checked across ranks. */
extern atomic_bool rma_follows_order;

/* Only if it has. The first comes without order_lock, and the others with it. */
void rma_announce_locks(void);
/* Adds what a collective tells the others about this rank's windows. Returns the `has_everyone` of
 * order_write_call. */
bool rma_before_clock_leaves(struct call *call, struct byte_buffer *into);
void rma_after_clock_left(const struct call *call);
void rma_before_clock_arrives(const struct call *call, const void *bytes, size_t size);
/* `has_clock` is false if the clock that came with the call could not be learnt. */
void rma_after_clock_arrived(struct call *call, const MPI_Status *status, bool takes_order,
                             bool has_clock);

/* The rest is for any rank. Appends what two sets of a collective's members have told, if any. */
void rma_merge_summaries(struct byte_buffer *into, const struct byte_buffer *first,
                         const void *second, size_t second_size);
/* For struct piggyback: the usual case of a fence or barrier of the whole job. */
bool rma_merge_in_place(void *into, const void *other, size_t size);
/* Before the real call, and without order_lock. */
void rma_preview_summary(struct call *call, const void *bytes, size_t size);
/* For MPI_Pready, and for the arrival of a partition. Without order_lock. */
void rma_note_partition(const struct call *call, bool has_arrived);
