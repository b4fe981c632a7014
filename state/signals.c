#include "state/signals.h"

const struct signal_row signal_rows[STANDARD_SIGNALS] = {
    [SIGSEGV] = {"SIGSEGV", "segmentation fault", SIGNAL_FAULT},
    [SIGBUS] = {"SIGBUS", "bus error", SIGNAL_FAULT},
    [SIGFPE] = {"SIGFPE", "arithmetic fault", SIGNAL_FAULT},
    [SIGILL] = {"SIGILL", "illegal instruction", SIGNAL_FAULT},
    [SIGTRAP] = {"SIGTRAP", "trap", SIGNAL_FAULT},
    [SIGSYS] = {"SIGSYS", "forbidden system call", SIGNAL_FAULT},
    [SIGABRT] = {"SIGABRT", "abort", SIGNAL_FAILURE},
    [SIGXFSZ] = {"SIGXFSZ", "file size limit exceeded", SIGNAL_FAILURE},
    [SIGTERM] = {"SIGTERM", "termination", SIGNAL_TERMINATION},
    [SIGINT] = {"SIGINT", "interrupt", SIGNAL_TERMINATION},
    [SIGXCPU] = {"SIGXCPU", "CPU time limit exceeded", SIGNAL_TERMINATION},
};

struct signal_state signals;
_Thread_local struct passed_signal passed_signals[PASSED_SLOTS];

/* Handlers read without a lock, so a change is written beside the version that they may be at. */
enum { VERSIONS = 4 };
static struct disposition dispositions[STANDARD_SIGNALS][VERSIONS];
static atomic_uint newest[STANDARD_SIGNALS];

struct disposition disposition_of(int number)
{
    return dispositions[number][newest[number] % VERSIONS];
}

void disposition_store(int number, const struct disposition *disposition)
{
    dispositions[number][(newest[number] + 1) % VERSIONS] = *disposition;
    newest[number]++;
}

struct sigaction signal_visible_action(int number)
{
    struct sigaction action = {0};
    (signals.real_sigaction ?: sigaction)(number, NULL, &action);
    bool is_ours = signals.own_handler && action.sa_sigaction == signals.own_handler;
    return is_ours && number < STANDARD_SIGNALS ? disposition_of(number).action : action;
}

struct thread_snapshot thread_snapshot_now(ucontext_t *context, const siginfo_t *info)
{
    const struct thread *thread = this_thread;
    return (struct thread_snapshot){context, info, thread ? thread->current : NULL,
                                    thread ? thread->call_count : 0};
}

void signal_mask(int how, int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(how, &one, NULL);
}
