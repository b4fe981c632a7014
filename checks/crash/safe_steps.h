/* Runs the steps of a crash analysis in a process that may be broken in any way: out of stack, with
 * any lock held, and with wild pointers in its records. */
#pragma once

#include "state/signals.h"

/* Runs `work` on a stack of its own, in one thread at a time. Does nothing if called from it. */
void safe_steps_run(void (*work)(void *argument), void *argument);

/* For `work`. The step is abandoned if it crashes or takes too long. */
void safe_step(void (*step)(void), int seconds);

/* For a step that is getting on, however slowly. Its time begins again. */
void safe_step_renew(void);

/* For the start of the signal handler. It does not return if the signal ends a step, and returns
 * true if the signal is to be dropped. */
bool safe_steps_take_signal(const siginfo_t *info);

/* Has signal `number` sent to this thread in `seconds`, and SIGKILL a while later. */
struct time_limit {
    int timer, kill_timer;
} time_limit_start(int number, int seconds);
bool time_limit_has_sent(const siginfo_t *info);
