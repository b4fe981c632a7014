/* potential-deadlock, by a zero-buffer simulation. The ranks go through their histories again,
 * behind the real run and without slowing it, under the rule that no send is buffered. If that
 * deadlocks, the program depends on buffering. Hold peers_lock. */
#pragma once

#include "state/messages/pairing.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#define POSITION_UNKNOWN UINT64_MAX

/* simulation.c goes step by step. A rank whose next step depends on another asks that rank to tell
 * it when it has got far enough. That suits a short lag. */
enum { SIMULATION_SHORT_LAG = 256 };
channel_handler simulation_on_progress;
/* Returns the step that it is stuck at, if it is worth looking into now; else NULL. */
const struct step *simulation_advance(double now);

/* In MPI_Finalize, once all records have arrived: wait with the function as is_over, for at most
 * the time limit. The last call gives up on what is left then. */
enum { SIMULATION_FINISH_TIME_LIMIT = 8 };
extern bool simulation_is_finishing;
bool simulation_is_through(struct wait *wait);
void simulation_end(void);

/* The step at which it waits for a peer, after getting as far as it can; or NULL. */
const struct step *simulation_stuck_step(void);

extern bool simulation_has_buffered_sites;
bool simulation_counts_as_buffered(const struct step *step);

/* Whether what this rank has been told lets it pass the step. */
static ALWAYS_INLINE bool simulation_can_pass(const struct step *step)
{
    if (step->kind <= STEP_UNPAIRED_RECEIVE)
        return step->kind != STEP_UNPAIRED_RECEIVE || simulation_is_finishing;
    const struct peer *peer = peer_of(step->peer);
    bool is_met = step_is_send(step->kind) ? step->message < peer->simulation.received_below ||
                                                 step->message == peer->simulation.received_too
                                           : peer->simulation.position >= step->peer_position;
    return is_met ||
           (UNLIKELY(simulation_has_buffered_sites) && simulation_counts_as_buffered(step));
}

/* Whether `peer` cannot pass `step` until this rank has passed its own next one. */
bool simulation_blocks(int peer, const struct step *step);
/* The position at which the receive was posted for a message that is not paired yet. */
uint64_t simulation_posting_for(const struct arrival *arrival);
/* Trims the peer's postings. Of its messages below the result, those that are paired have had
 * their receives posted in the simulation. */
uint64_t simulation_lowest_paired_ahead(struct peer *peer);
/* From now on, standard sends from that call site count as buffered, and frees do not wait. */
void simulation_buffer_sends_from(const struct stack *stack);

/* frees.c: MPI_Comm_free waits for all members in the simulation, though not in the real run. */
void frees_advance(bool is_finishing);

/* cycle.c: while the simulation is stuck at a send or a free, looks for a cycle of waits, and
 * reports it. */
channel_handler cycle_on_token;
void cycle_watch(const struct step *step, double now);

/* joint_rounds.c keeps up with a tight loop. A rank that lags far collects the steps of the ranks
 * that it waits for, simulates them together, and tells each how far it got. Such a round only
 * passes steps: where it stops, the two files above take over. */
channel_handler joint_rounds_on_request, joint_rounds_on_snapshot, joint_rounds_on_result;
void joint_rounds_advance(double now);
