#include "checks/deadlock/deadlock.h"

#include "checks/deadlock/proof.h"
#include "checks/deadlock/stall.h"
#include "checks/deadlock/zero_buffer/simulation.h"

static bool is_running;

void deadlock_prepare(void)
{
    wakeups_begin_ignoring();
}

void deadlock_start(void)
{
    simulation_listen();
    cycle_listen();
    joint_rounds_listen();
    proof_listen();
    wait_state_listen();
    stall_start_watchdog();
    wakeups_end_ignoring();
    is_running = true;
}

void deadlock_advance(struct wait *wait, double now)
{
    if (!is_running)
        return;
    const struct step *stuck_step = simulation_advance(now);
    if (stuck_step && stuck_step->kind == STEP_SEND)
        cycle_watch(stuck_step, now);
    joint_rounds_advance(now);
    wait_state_answer(wait, now);
    if (wait) {
        proof_advance(now);
        stall_check(wait, now);
    }
}

void deadlock_stop(void)
{
    is_running = false;
}
