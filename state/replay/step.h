/* Counts the steps that report/replay/outcome.h describes, and notes the races that they had. */
#pragma once

#include "base/options.h"
#include "report/replay/outcome.h"
#include "state/descriptors.h"

struct step_counter {
    uint64_t last_step, last_receive;
    uint64_t promised; /* by replay_step_of, to the receives of an MPI_Startall */
    struct script_thread *script;
    bool is_ready;
};

/* Whether threads may be in MPI together. If not, their steps have one order, and one counter. */
extern bool steps_are_by_thread;

struct step_counter *step_counter(void);

/* How many outcomes a replay still waits for. No deadlock is reported until it has given them up,
 * since a run that lacks them has left the record, and that is to be said first. */
extern atomic_uint replay_awaited_count;

/* Set when a replay makes one of this thread's polls fail. Such a loop is sure to get on. */
extern _Thread_local bool replay_has_failed_poll;

/* Only a run of --explore has a use for the next two functions. */
static inline bool replay_wants_races(void)
{
    return options.replay_plan;
}

/* The step of a wildcard receive that the library is about to get, or of a probe that has just
 * returned; 0 if it is none. Ask once for each. */
uint64_t replay_step_of(const struct transfer *transfer);

/* The step could have had this message too. `source` is a rank in its communicator. */
void replay_note_race(uint64_t step, int source, int tag, enum suspicion suspicion);
