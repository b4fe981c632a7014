#pragma once

#include "state/objects/object.h"

struct file {
    struct object object;
    MPI_File handle;
    int access_mode;
    int64_t etype_size; /* of its view; 0 until one is set */
    /* The split collective that has begun and not ended, if any. */
    struct pending_buffer *split_buffers;
    const struct function *split_function;
    const struct stack *split_started_at;
    struct peer_group *peers; /* see state/transport/ */
};
