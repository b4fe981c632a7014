#pragma once

#include "state/objects/object.h"

struct file {
    struct object object;
    MPI_File handle;
    int access_mode;
    const struct datatype *etype; /* of its view, retained; NULL until a good one is set */
    /* The split collective that has begun and not ended, if any. */
    struct pending_buffer *split_buffers;
    const struct function *split_function;
    const struct stack *split_started_at;
    struct file_access *split_access;
    struct peer_group *peers;                 /* see state/transport/ */
    uint64_t opened_by;                       /* the id of the communicator's peers, or 0 */
    struct recorded_object *_Atomic recorded; /* see interpose/record/ */
    struct open_file *open; /* see state/files/; NULL if it is not checked across ranks */
};
