#pragma once

#include "state/objects/object.h"

struct window {
    struct object object;
    MPI_Win handle;
    int rank, size;
    int flavor; /* MPI_WIN_FLAVOR_... */
    char *base;
    int64_t bytes, displacement_unit;
    struct pending_buffer *pending_buffers;   /* the window's own memory, attached regions too */
    struct rma_window *rma;                   /* see state/rma/ */
    struct peer_group *peers;                 /* see state/transport/ */
    struct recorded_object *_Atomic recorded; /* see interpose/record/ */
    struct window_epochs *epochs;             /* see checks/verify/windows/ */
};
