/* The order that the standard guarantees for each MPI call, and the clocks that carry it. */
#pragma once

#include "state/descriptors.h"
#include "state/order/encoding.h"
#include "state/transport/group.h"

static inline bool call_is_message(const struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_TRANSFER;
}

/* The ranks behind a call's window or communicator, or NULL. */
struct peer_group *call_group(const struct call *call);
/* The world rank that a message's rank argument names, or -1 if that is unknown. */
int call_world_rank(const struct call *call, int peer);
/* Whether no rank can leave the call before all have entered it. */
bool call_is_barrier(const struct call *call);

/* Whether this rank's past comes before the other ranks' future, and the reverse. A broadcast
 * orders nothing before its root, and a reduction nothing after its other ranks. */
bool call_gives_order(const struct call *call);
bool call_takes_order(const struct call *call);

/* Writes the calling thread's clock for a send or a collective. `has_everyone` says that it is a
 * barrier in which all ranks of the job do so, none with MPI_THREAD_MULTIPLE. Needs order_lock. */
void order_write_call(struct byte_buffer *into, const struct call *call, bool has_everyone);
