/* Keeps our handler installed while the program sets and reads its own. */
#include "base/files.h"
#include "base/lock.h"
#include "base/names.h"
#include "interpose/signals/signals.h"
#include "symbols/place.h"

#include <stdlib.h>
#include <string.h>

static struct lock change_lock;
static bool ucx_may_wait; /* for a debugger, if the user has asked it to */

/* The libraries whose handlers only print a backtrace. Those with a time limit call malloc, and
 * hang if that is where the crash was. */
static const struct {
    const char *prefix;
    int seconds;
} reporters[] = {
    {"libopen-pal.so", 5}, {"libpsm", 5},  {"libinfinipath.so", 5}, {"libucs.so", 30},
    {"libgfortran.so", 0}, {"libasan", 0}, {"libclang_rt.asan", 0},
};

static struct disposition classify(int number, const struct sigaction *action)
{
    struct disposition disposition = {.action = *action};
    if (!action_has_handler(action) || signal_rows[number].kind == SIGNAL_TERMINATION)
        return disposition;
    const char *name = path_name(place_of_frame((const char *)action->sa_handler + 1).path);
    for (size_t i = 0; i < LENGTH_OF(reporters); i++) {
        if (text_starts_with(name, reporters[i].prefix)) {
            disposition.only_reports = true;
            disposition.seconds = ucx_may_wait ? 0 : reporters[i].seconds;
        }
    }
    return disposition;
}

/* A handler that may recover must run as it would without us: same mask, stack and restarts. */
static struct sigaction action_for_kernel(int number, const struct disposition *disposition)
{
    struct sigaction action = disposition->action;
    if (action.sa_handler == SIG_IGN && signal_rows[number].kind != SIGNAL_FAULT)
        return action;
    if (!action_has_handler(&action))
        action = (struct sigaction){.sa_flags = SA_ONSTACK | SA_RESTART};
    else if (disposition->only_reports)
        action.sa_flags |= SA_ONSTACK;
    action.sa_flags = (int)((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    action.sa_sigaction = signals.own_handler;
    return action;
}

int signals_exchange_action(int number, const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction before;
    int result = 0;
    if (!action || !signals_are_watched()) {
        /* After vfork our records are the parent's, and must not change. */
        before = signal_visible_action(number);
        result = action ? signals.real_sigaction(number, action, NULL) : 0;
    } else {
        struct disposition wanted = action->sa_sigaction == signals.own_handler
                                        ? disposition_of(number)
                                        : classify(number, action);
        struct sigaction for_kernel = action_for_kernel(number, &wanted);
        sigset_t all, mask;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &mask);
        lock_acquire(&change_lock);
        before = signal_visible_action(number);
        disposition_store(number, &wanted);
        result = signals.real_sigaction(number, &for_kernel, NULL);
        lock_release(&change_lock);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    }
    if (previous && result == 0)
        *previous = before;
    return result;
}

uint32_t signals_take_over(void)
{
    ucx_may_wait = getenv("UCX_HANDLE_ERRORS");
    lock_release(&change_lock); /* a thread of the parent may have held it */
    signals.watched_process = getpid();
    uint32_t watched = 0;
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        if (!signal_rows[number].name)
            continue;
        struct sigaction action = signal_visible_action(number);
        signals_exchange_action(number, &action, NULL);
        watched |= 1U << number;
    }
    return watched;
}
