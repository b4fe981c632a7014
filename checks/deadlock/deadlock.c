#include "checks/deadlock/deadlock.h"

#include "checks/deadlock/proof.h"
#include "checks/deadlock/waiting_for.h"
#include "checks/deadlock/zero_buffer/simulation.h"

static bool is_running;

void deadlock_prepare(void)
{
    wakeups_begin_ignoring();
}

void deadlock_start(void)
{
    channel_listen(TOPIC_SIMULATION, simulation_on_progress);
    channel_listen(TOPIC_CYCLE_TOKEN, cycle_on_token);
    channel_listen(TOPIC_SNAPSHOT_REQUEST, joint_rounds_on_request);
    channel_listen(TOPIC_SNAPSHOT, joint_rounds_on_snapshot);
    channel_listen(TOPIC_JOINT_RESULT, joint_rounds_on_result);
    channel_listen(TOPIC_QUESTION, wait_state_on_question);
    channel_listen(TOPIC_ANSWER, proof_on_answer);
    wakeups_end_ignoring();
    is_running = true;
}

void deadlock_advance(struct wait *wait, double now)
{
    if (!is_running)
        return;
    const struct step *stuck_step = simulation_advance(now);
    if (stuck_step && step_did_not_wait(stuck_step->kind))
        cycle_watch(stuck_step, now);
    joint_rounds_advance(now);
    wait_state_answer(wait, now);
    if (wait) {
        waiting_for_serve();
        proof_advance(now);
    }
}

void deadlock_stop(void)
{
    is_running = false;
}
