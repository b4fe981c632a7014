/* A rank's pending sends and receives, and its unreceived messages, as chunks of its wait state. */
#pragma once

#include "base/json.h"
#include "checks/deadlock/graph.h"
#include "checks/report.h"
#include "state/messages/pairing.h"

enum operation_kind {
    OPERATION_RECEIVE, /* or a probe */
    OPERATION_SEND,
    OPERATION_UNRECEIVED,
    OPERATION_TAKEN, /* a wildcard that has got what a pending receive would accept */
    OPERATION_OTHER, /* a collective, file or other request */
    OPERATION_KIND_COUNT,
};

/* It stands for all that have the same envelope and stack. */
struct operation {
    uint64_t context; /* the same for a communicator on all ranks; 0 if `peer` is no world rank */
    int32_t kind, peer, tag;
    uint32_t count;
    uint64_t is_awaited; /* by a call that is blocked or polls */
    char communicator[64];
    struct chunk stack; /* tagged by the index of the function */
};

#define OPERATION_EACH(operation_, node)                                                           \
    STATE_EACH (struct operation, operation_, node, STATE_OPERATION)

/* Any thread may call these two. `call` must stay as it is meanwhile. */
void operations_list_awaited(struct byte_buffer *state, const struct call *call);
void operations_list_requests(struct byte_buffer *state);

/* Adds the unreceived messages, and drops the receives that have a message. Hold peers_lock. */
void operations_list_messages(struct byte_buffer *state);
void operations_add_arrival(struct byte_buffer *state, const struct arrival *arrival);

/* Whether it is a blocking call of the node's, of which an edge has said all. */
bool operation_is_the_call(const struct operation *operation, const struct node *node);

/* "MPI_Irecv from rank 1 with tag 7 on MPI_COMM_WORLD, at halo.c:20 < main.c:8" */
struct phrase operation_describe(const struct operation *operation);
/* That as a line of a list, which also says whether it is pending or unreceived. */
struct phrase operation_line(const struct operation *operation);
