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
    uint16_t wants_description;
    uint16_t is_for_witness; /* only for its unreceived messages, of which one may be a near miss */
};

enum answer_kind {
    ANSWER_RUNNING,
    ANSWER_GIVE_WAY, /* another rank's attempt at a proof has precedence */
    ANSWER_BLOCKED,  /* the chunks of a wait state follow */
    ANSWER_WITNESS,  /* likewise */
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

/* Appends this rank's wait state, and returns whether it can do nothing until another rank does.
 * Unless it is to be described, the state is whole only then. A thread must be waiting. */
bool wait_state_write(struct wait_edges *edges, bool is_described, uint64_t *activity);
/* Two of its parts. The first needs no lock. */
void wait_state_add_call(struct wait_edges *edges, const struct call *call, enum wait_manner manner,
                         double seconds);
void wait_state_add_unreceived(struct byte_buffer *state);
/* Appends another thread's wait state, as further alternatives. Needs no lock. */
void wait_state_append(struct wait_edges *edges, const struct byte_buffer *state);

/* The graph must be reduced, with some ranks left. The caller ends the job. Needs no lock. */
void deadlock_report(struct graph *graph);

/* wakeups.c knows what can end a wait from inside the process. Threads and signal handlers that
 * appear between the first two calls are the library's or ours, and do not count. */
void wakeups_begin_ignoring(void);
void wakeups_end_ignoring(void);
/* Whether a timer may run a signal handler within so many seconds. */
bool wakeups_timer_is_due(double seconds);
/* Whether each thread that does not wait in our code sleeps until another of this process wakes
 * it, as in pthread_join. Adds a number to `*activity` that changes if any of them runs. */
bool wakeups_threads_are_parked(uint64_t *activity);
/* Whether the program has just one thread. Needs no lock. */
bool wakeups_has_one_thread(void);
