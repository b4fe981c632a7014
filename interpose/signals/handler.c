/* Our signal handler, which passes each signal on as the program has asked. */
#include "checks/crash/crash.h"
#include "checks/crash/safe_steps.h"
#include "interpose/signals/signals.h"
#include "report/flight/file.h"
#include "report/record/writer.h"

#include <errno.h>
#include <sys/syscall.h>
#include <valgrind/valgrind.h>

/* The signal of which the process is to die when a handler of it has hung. */
static atomic_int overdue_signal;

static void restore_default(int number)
{
    signals.real_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

/* The signal comes again as our handler returns, so that a core dump shows the faulting frame and
 * the kernel's own account of the fault. */
static void die_on_return(const siginfo_t *info, ucontext_t *context)
{
    int number = info->si_signo;
    signal_mask(SIG_BLOCK, number);
    sigdelset(&context->uc_sigmask, number);
    restore_default(number);
    /* valgrind would take the kernel's account for a fault of its own. */
    if (RUNNING_ON_VALGRIND || syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info))
        raise(number);
}

/* A handler that puts the default back and raises its signal dies only once it has returned. */
static bool is_about_to_kill(int number)
{
    sigset_t pending;
    return disposition_of(number).action.sa_handler == SIG_DFL && sigpending(&pending) == 0 &&
           sigismember(&pending, number);
}

static void pass_on(const struct disposition *disposition, const struct passed_signal *passed)
{
    const struct sigaction *action = &disposition->action;
    struct thread_snapshot snapshot = passed->snapshot;
    int number = snapshot.info->si_signo;
    int saved_errno = errno;
    if (action->sa_flags & SA_RESETHAND || disposition->only_reports)
        signals_exchange_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (disposition->only_reports) {
        crash_check_signal(END_BY_SIGNAL, snapshot);
        if (disposition->seconds) {
            int timer_signal = number == SIGSEGV ? SIGBUS : SIGSEGV;
            overdue_signal = number;
            time_limit_start(timer_signal, disposition->seconds);
            signal_mask(SIG_UNBLOCK, timer_signal);
        }
    }
    struct passed_signal *slot = &passed_signals[number == SIGABRT ? PASSED_ABORT : PASSED_OTHER];
    struct passed_signal outer = *slot;
    *slot = *passed;
    errno = saved_errno;
    /* The kernel gives every handler all three arguments, and some use them without SA_SIGINFO. */
    action->sa_sigaction(number, (siginfo_t *)snapshot.info, snapshot.context);
    saved_errno = errno;
    *slot = outer;
    if (is_about_to_kill(number)) {
        crash_check_signal(END_BY_SIGNAL, snapshot);
        die_on_return(snapshot.info, snapshot.context);
    } else if (number == SIGABRT) {
        crash_check_signal(END_IF_IN_ABORT, snapshot);
    }
    errno = saved_errno;
}

void signals_handle(int number, siginfo_t *info, void *context)
{
    if (number == SIGBUS && signal_is_from_kernel(info) &&
        (flight_take_fault(info->si_addr) || record_take_fault(info->si_addr)))
        return;
    if (safe_steps_take_signal(info))
        return;
    if (time_limit_has_sent(info)) {
        if (overdue_signal) {
            restore_default(overdue_signal);
            signal_mask(SIG_UNBLOCK, overdue_signal);
            raise(overdue_signal);
        }
        return;
    }
    struct passed_signal passed = {thread_snapshot_now(context, info),
                                   (uintptr_t)__builtin_return_address(0),
                                   (uintptr_t)__builtin_dwarf_cfa()};
    int saved_errno = errno;
    bool is_first_termination = signal_rows[number].kind == SIGNAL_TERMINATION &&
                                !atomic_exchange(&signals.has_seen_termination, true);
    struct disposition disposition = disposition_of(number);
    if (action_has_handler(&disposition.action)) {
        if (is_first_termination) /* SIGKILL may follow */
            crash_check_signal(END_REQUESTED, passed.snapshot);
        errno = saved_errno;
        pass_on(&disposition, &passed);
    } else if (disposition.action.sa_handler == SIG_DFL || signal_is_from_kernel(info)) {
        crash_check_signal(END_BY_SIGNAL, passed.snapshot);
        die_on_return(info, context);
        errno = saved_errno;
    }
}
