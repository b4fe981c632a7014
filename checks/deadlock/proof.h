/* The proof of a deadlock. A rank that has waited for a while asks those it waits for what they
 * wait for, and so on. One that does not answer counts as running. If some ranks can be released by
 * nobody, it asks them again; if none has done anything in between, they are deadlocked.
 * Hold peers_lock. */
#pragma once

#include "checks/deadlock/graph.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

enum { DEADLOCK_MAX_RANKS_SHOWN = 16 };

struct question {
    uint64_t serial;
    uint32_t is_final; /* the asker will report, if the answers are as before */
    uint32_t wants_description;
};

enum answer_kind {
    ANSWER_RUNNING,
    ANSWER_GIVE_WAY, /* another rank's attempt at a proof has precedence */
    ANSWER_BLOCKED,  /* the chunks of a wait state follow */
};

struct answer {
    uint64_t serial, kind;
    uint64_t activity; /* the same in two answers only if the rank did nothing in between */
};

/* When the latest of this rank's waits began. There must be one. */
static inline double blocked_since(void)
{
    return wait_list->prev->started_at;
}

/* proof.c asks. Advance it while waiting; that does not return if it proves a deadlock. */
channel_handler proof_on_answer;
void proof_advance(double now);

/* wait_state.c answers. `wait` is the calling thread's, or NULL. */
channel_handler wait_state_on_question;
void wait_state_answer(const struct wait *wait, double now);

/* The graph must be reduced, with some ranks left. Ends the job. */
_Noreturn void deadlock_report(struct graph *graph);

/* wakeups.c knows what can end a wait from inside the process. Threads and signal handlers that
 * appear between the first two calls are the library's or ours, and do not count. */
void wakeups_begin_ignoring(void);
void wakeups_end_ignoring(void);
/* Whether a timer may run a signal handler within so many seconds. */
bool wakeups_timer_is_due(double seconds);
/* Whether each thread that does not wait in our code sleeps until another of this process wakes
 * it, as in pthread_join. Adds a number to `*activity` that changes if any of them runs. */
bool wakeups_threads_are_parked(uint64_t *activity);
