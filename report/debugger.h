/* --wait-for-debugger: holds a rank at a finding until a debugger has had its turn. */
#pragma once

#include <stdint.h>

/* Without the option, it does nothing. A rank waits only once; later it just stops in a debugger
 * that is still attached. Safe in a signal handler. */
void debugger_wait(void);

/* A rank logs this as its "stopped" while it waits. */
struct stopped_rank {
    int rank, pid, thread;
    const char *host;
    uintptr_t flag; /* under valgrind, the int that the debugger must set; else 0 */
};

/* Says on standard error how to attach. */
void debugger_announce(struct stopped_rank stopped);
