/* What this rank waits for, as its watcher thread tells it to `mpiguard status` and to the watchers
 * of other ranks. A thread that waits in our code, or polls, describes itself when it is asked to.
 * One that is inside the library is described from its arguments. */
#pragma once

#include "base/json.h"
#include "checks/deadlock/graph.h"
#include "state/call.h"

struct wait_summary {
    uint64_t activity; /* as in struct answer */
    uint32_t is_stuck, is_in_library;
};

/* For a thread that waits in our code, in each round. Hold peers_lock. */
void waiting_for_serve(void);
/* Gives the edges and unreceived messages of a call that is about to block inside the library, and
 * takes the buffer. With `is_binding`, they are good for a proof. */
void waiting_for_declare(const struct call *call, struct byte_buffer *state, bool is_binding);

/* The rest is for the watcher thread. */

/* A thread's present call. */
struct watched_call {
    const struct thread *thread;
    uint64_t call_count;
    double seconds;
    double next_proof; /* these two are the caller's, and 0 for a new call */
    bool is_reported;
    double reported_spell; /* also the caller's: polling.since of the last that was reported */
};

typedef VECTOR(struct watched_call) watched_calls;

/* At each tick. */
watched_calls *waiting_for_watch(double now);
/* Whether a proof may take in the call, though it is inside the library. */
bool waiting_for_is_provable(const struct watched_call *watched);

/* Never NULL. Its "bytes" are for waiting_for_read. */
json_t *waiting_for_describe(void);
void waiting_for_read(const json_t *description, struct node *node);
