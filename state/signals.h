/* The signals that end a process: what each means, what the program has asked to happen on it, and
 * which of its handlers are running. All of this is async-signal-safe. */
#pragma once

#include "state/thread.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

enum { STANDARD_SIGNALS = 32 };

enum signal_kind {
    SIGNAL_FAULT,       /* raised by an instruction; ignoring it does not save the process */
    SIGNAL_FAILURE,     /* raised by abort(), or for a limit that the process ran into */
    SIGNAL_TERMINATION, /* someone wants the process to end */
};

/* The name is NULL for a signal that we do not watch. */
extern const struct signal_row {
    const char *name, *meaning;
    enum signal_kind kind;
} signal_rows[STANDARD_SIGNALS];

/* The kernel has our handler for each watched signal. What the program and its libraries set is
 * kept here, and is what they read back: some install a handler only where they find none, and
 * many put the default back in order to die. */
struct disposition {
    struct sigaction action;
    bool only_reports; /* a library's handler that prints a backtrace, and never recovers */
    int seconds;       /* after which that handler is taken to hang; 0 for never */
};

struct disposition disposition_of(int number);
/* One thread at a time. */
void disposition_store(int number, const struct disposition *disposition);
/* What the program would read back: the kernel's own, if someone has gone past our sigaction. */
struct sigaction signal_visible_action(int number);

extern struct signal_state {
    pid_t watched_process; /* 0 until our handler is installed */
    void (*own_handler)(int number, siginfo_t *info, void *context);
    __typeof__(sigaction) *real_sigaction;
    atomic_bool has_seen_termination; /* whether the program handled it or not */
} signals;

/* False in a forked child too. */
static inline bool signals_are_watched(void)
{
    return signals.watched_process == getpid();
}

struct thread_snapshot {
    ucontext_t *context;
    const siginfo_t *info; /* NULL if no signal came */
    struct call *call;     /* in progress, unless a callback is running */
    uint64_t call_count;
};

struct thread_snapshot thread_snapshot_now(ucontext_t *context, const siginfo_t *info);

/* The last signals that this thread passed to the program's handlers. A handler may have left by
 * longjmp, so it is still running only if the stack has the frame that is named here. SIGABRT has a
 * slot of its own, so that a handler's call of abort() does not displace the signal that it got. */
enum { PASSED_OTHER, PASSED_ABORT, PASSED_SLOTS };
extern _Thread_local struct passed_signal {
    struct thread_snapshot snapshot;
    uintptr_t return_address, stack_pointer;
} passed_signals[PASSED_SLOTS];

/* Blocks or unblocks one signal in this thread. */
void signal_mask(int how, int number);

static inline bool signal_is_from_kernel(const siginfo_t *info)
{
    return info->si_code > 0;
}

static inline bool action_has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}
