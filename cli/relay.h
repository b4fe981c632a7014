/* Copies a launcher's standard error to ours, and searches it for the messages of ranks that cannot
 * reach our log folder. That stream is the only sign of them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct relay {
    int pipe[2], stop[2];
    pthread_t thread;
    bool heard_rank, heard_error, heard_warning;
};

/* Returns the descriptor that the launcher gets as its standard error, or -1. */
int relay_start(struct relay *relay);
/* Once the launcher has ended. */
void relay_stop(struct relay *relay);
