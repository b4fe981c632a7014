/* Whether, where and how MPI was started and ended in this process. */
#pragma once

#include "state/abi/library.h"
#include "state/call.h"

enum world_phase {
    WORLD_NOT_STARTED,
    WORLD_STARTING,
    WORLD_RUNNING,
    WORLD_FINALIZING, /* attribute destructors may still call MPI */
    WORLD_FINALIZED,
};

struct lifecycle {
    _Atomic enum world_phase phase;
    atomic_int open_sessions;
    bool has_used_sessions;
    bool is_aborting;
    bool is_under_valgrind;
    bool has_thread_communicators; /* MPICH's extension, in which threads are ranks */
    bool has_tool_below;           /* another profiling library sees the calls that we forward */
    int world_rank, world_size;
    int thread_level_required, thread_level_provided;
    int tag_upper_bound;
    struct thread *main_thread;
    const struct function *init_function;
    const struct stack *started_at, *finalized_at;
};

extern struct lifecycle lifecycle;

static inline bool lifecycle_world_is_usable(void)
{
    enum world_phase phase = lifecycle.phase;
    return phase == WORLD_RUNNING || phase == WORLD_FINALIZING;
}

static inline bool lifecycle_mpi_is_usable(void)
{
    return lifecycle_world_is_usable() || lifecycle.open_sessions > 0;
}
