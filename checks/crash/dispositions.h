/* The former way to read signal_visible_action. */
#pragma once

#include "state/signals.h"

#define dispositions_are_ours signals_are_watched

static inline int dispositions_exchange(int number, const struct sigaction *action,
                                        struct sigaction *previous)
{
    (void)action;
    *previous = signal_visible_action(number);
    return 0;
}
