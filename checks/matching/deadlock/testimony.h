/* Answers the ranks that ask whether this one is blocked, and by whom. Hold peers_lock. */
#pragma once

#include "state/transport/wait.h"

struct question {
    uint64_t serial;
    uint32_t is_final; /* the asker will report, if the answers stand */
    uint32_t wants_description;
};

enum verdict {
    VERDICT_RUNNING,
    VERDICT_TAKEN, /* another rank's inquiry has precedence */
    VERDICT_BLOCKED,
};

/* With VERDICT_BLOCKED, a packed statement follows. */
struct answer {
    uint64_t serial;
    uint64_t verdict;
};

void testimony_listen(void);
/* `wait` is the calling thread's, or NULL. */
void testimony_serve(const struct wait *wait, double now);

/* Once MPI_Finalize has been called, no other thread may send. */
void testimony_disregard_other_threads(void);

/* When the latest of this rank's waits began. There must be one. */
double testimony_blocked_since(void);
