#include "checks/crash/dispositions.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/macros.h"
#include "symbols/place.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STANDARD_SIGNALS = 32, VERSIONS = 4 };

/* Handlers read without a lock, so a change is written beside the version that they may be at. */
static struct {
    struct disposition versions[VERSIONS];
    atomic_uint newest;
} table[STANDARD_SIGNALS];

static struct lock table_lock;
static sigaction_function *next_sigaction;
static signal_handler *own_handler;
static pid_t owner;
static bool ucx_may_wait; /* for a debugger, if the user has asked it to */

/* Those with a time limit call malloc, and hang if that is where the crash was. */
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
    if (!disposition_has_handler(&disposition) || signal_row_of(number)->kind == SIGNAL_REQUEST)
        return disposition;
    const char *name = path_name(place_of_frame((const char *)action->sa_handler + 1).path);
    for (size_t i = 0; i < LENGTH_OF(reporters); i++) {
        if (strncmp(name, reporters[i].prefix, strlen(reporters[i].prefix)) == 0) {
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
    if (action.sa_handler == SIG_IGN && signal_row_of(number)->kind != SIGNAL_FAULT)
        return action;
    if (!disposition_has_handler(disposition))
        action = (struct sigaction){.sa_flags = SA_ONSTACK | SA_RESTART};
    else if (disposition->only_reports)
        action.sa_flags |= SA_ONSTACK;
    action.sa_flags = (int)((action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    action.sa_sigaction = own_handler;
    return action;
}

static int install(int number, const struct disposition *disposition)
{
    unsigned version = table[number].newest + 1;
    table[number].versions[version % VERSIONS] = *disposition;
    table[number].newest = version;
    struct sigaction action = action_for_kernel(number, disposition);
    return next_sigaction(number, &action, NULL);
}

struct disposition disposition_of(int number)
{
    return table[number].versions[table[number].newest % VERSIONS];
}

/* The kernel's own, if someone has gone past the hooks. */
static struct sigaction visible_action(int number)
{
    struct sigaction action = {0};
    next_sigaction(number, NULL, &action);
    return action.sa_sigaction == own_handler ? disposition_of(number).action : action;
}

int dispositions_exchange(int number, const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction before;
    int result = 0;
    if (!action || !dispositions_are_ours()) {
        /* After vfork the table is the parent's, and must not change. */
        before = visible_action(number);
        result = action ? next_sigaction(number, action, NULL) : 0;
    } else {
        struct disposition wanted =
            action->sa_sigaction == own_handler ? disposition_of(number) : classify(number, action);
        sigset_t all, mask;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &mask);
        lock_acquire(&table_lock);
        before = visible_action(number);
        result = install(number, &wanted);
        lock_release(&table_lock);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    }
    if (previous && result == 0)
        *previous = before;
    return result;
}

void dispositions_take_over(sigaction_function *next, signal_handler *handler)
{
    next_sigaction = next;
    own_handler = handler;
    ucx_may_wait = getenv("UCX_HANDLE_ERRORS");
    lock_release(&table_lock); /* a thread of the parent may have held it */
    owner = getpid();
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        if (signal_row_of(number)) {
            struct sigaction action = visible_action(number);
            dispositions_exchange(number, &action, NULL);
        }
    }
}

bool dispositions_are_ours(void)
{
    return owner == getpid();
}

void disposition_surrender(int number)
{
    next_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}
