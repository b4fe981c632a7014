#pragma once

#include "state/objects/object.h"

struct communicator {
    struct object object;
    MPI_Comm handle;
    int rank, size;
    int peer_count; /* the ranks that a call may name: the remote group's, if there is one */
    bool is_inter;
    int topology; /* MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH or MPI_UNDEFINED */
    int source_count, destination_count;
    int *sources, *destinations; /* neighbours in the order of their blocks; may be MPI_PROC_NULL */
    struct flight_communicator *flight;       /* its row in the flight recorder, or NULL */
    struct recorded_object *_Atomic recorded; /* see interpose/record/ */
    struct peer_group *peers;                 /* see state/transport/ */
};

/* The number of MPI_Comm_idup calls under way. While there is one, making a window or a
 * communicator could block. */
extern atomic_int communicator_pending_duplications;
