/* Clocks on their way between ranks, as chunks that travel with a message or a collective.
 * Everything here needs order_lock. */
#pragma once

#include "state/order/actor.h"
#include "state/transport/framing.h"

/* Chunks with lower tags are left alone, so a user may put its own beside these. */
enum { ORDER_FIRST_TAG = 16 };

/* Any clock, under a tag of the caller's. A chunk that is NULL or too long gives no runs. */
void clock_write(struct byte_buffer *into, uint32_t tag, const struct clock *clock);
struct clock_runs clock_read(const struct chunk *chunk);

/* Writes what the actor has done and knows, which may be nothing at all. */
void order_write(struct byte_buffer *into, const struct actor *actor);
struct clock_runs order_find_clock(const void *bytes, size_t size);

/* The same for a message, but of a large clock only what is news to that rank. Messages may be
 * received in any order, so the receiver must pass each to order_expand in the order of sending. */
void order_write_news(struct byte_buffer *into, const struct actor *actor, int receiver);
void order_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into);

/* The same for a collective that blocks the actor, which makes no event until order_read. All such
 * members leave with one common time, so that neighbouring ranks take up a single run. */
void order_write_blocked(struct byte_buffer *into, const struct actor *actor);
/* For one in which each of the job's ranks gives its own time, and has no other thread in MPI. What
 * the actor knows of them is then left out. */
void order_write_blocked_with_all(struct byte_buffer *into, const struct actor *actor,
                                  int world_size);

/* Appends the merged parts of two sets of a collective's members. */
void order_merge(struct byte_buffer *into, const void *first, size_t first_size, const void *second,
                 size_t second_size);
/* The same for two parts of one size, if both come from order_write_blocked_with_all and are of
 * neighbouring ranks. Else it changes nothing, and returns false. Needs no lock. */
bool order_merge_in_place(void *into, const void *other, size_t size);

/* At the end of a receive or collective. `is_ordered` is false for a member that does not come
 * after the others, such as the root of a broadcast. */
void order_read(struct actor *actor, const void *bytes, size_t size, bool is_ordered);
