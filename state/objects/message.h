#pragma once

#include "state/objects/communicator.h"

/* A message that a matched probe took. */
struct message {
    struct object object;
    struct communicator *communicator; /* pinned; may be NULL */
    int source, tag;
    struct match *match; /* see state/transport/ */
};
