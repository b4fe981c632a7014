/* What this rank's threads have lately done to windows, files and shared memory, each with its
 * moment. The oldest entries are forgotten. Everything here needs order_lock. */
#pragma once

#include "state/rma/rma_window.h"
#include "state/rma/threads/moment.h"

enum step_effect {
    STEP_OPENS = 1, /* an access epoch */
    STEP_CLOSES = 2,
    STEP_COMPLETES = 4,
    STEP_COMPLETES_LOCALLY = 8,
};

/* A synchronisation call on a window. Steps are numbered in the order in which they began. */
struct window_step {
    struct moment moment;
    const struct rma_window *window;
    int rank; /* or ALL_TARGETS */
    unsigned effects;
    uint64_t time;         /* of the process, no later than what it completes is done */
    uint64_t access_count; /* of those logged before it */
};

enum { SPACE_OF_MEMORY = 0 };

struct thread_access {
    struct interval_node node;
    struct access_record record; /* it has no clock */
    struct moment moment;
    uint64_t space; /* what its bytes are in: this process's memory, a remote window, or a file */
    uint64_t checksum; /* of a write to a file */
    bool is_to_file;
    bool is_private; /* the address may mean another object to another task */
    bool is_logged;

    /* Of a one-sided call: */
    const struct rma_window *window;
    int rank;
    unsigned ended_by;   /* the effect of the step that completes it; 0 if it needs none */
    uint64_t first_step; /* the number of the first that began after it was logged */
};

extern uint64_t window_step_count;

/* Fills in the last two members. */
void window_steps_add(struct window_step new);
/* NULL if it is forgotten. */
const struct window_step *window_step_at(uint64_t number);

static inline bool window_step_acts_on(const struct window_step *step,
                                       const struct rma_window *window, int rank, unsigned effects)
{
    return step->effects & effects && step->window == window &&
           (step->rank == rank || step->rank == ALL_TARGETS);
}

/* Adds a copy, with references of its own. It replaces a like access that it follows. */
void thread_log_add(const struct thread_access *new);
/* The access that has `age` newer ones, or NULL. It may no longer be `is_logged`. */
const struct thread_access *thread_log_at(uint64_t age);

/* The accesses whose spans may meet [low, high) of a space. A few may be of other spaces. */
const struct thread_access *thread_log_next(const struct thread_access *previous, uint64_t space,
                                            int64_t low, int64_t high);

/* NOLINTBEGIN(bugprone-macro-parentheses): `access` is declared */
#define THREAD_LOG_EACH(access, space, low, high)                                                  \
    for (const struct thread_access *access = NULL;                                                \
         (access = thread_log_next(access, space, low, high));)
/* NOLINTEND(bugprone-macro-parentheses) */

void thread_log_forget_memory(int64_t low, int64_t high);
void thread_log_forget_window(const struct rma_window *gone);
/* When steps may go unlogged. Nothing is then known of the completion of the accesses so far. */
void thread_log_forget_steps(void);
