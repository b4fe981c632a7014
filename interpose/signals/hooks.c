/* The shim's hooks on signals. They only forward until a back end watches signals. */
#include "base/macros.h"
#include "interpose/signals/link.h"

#include <dlfcn.h>
#include <stdbool.h>

typedef sighandler_t signal_function(int number, sighandler_t handler);

static struct signal_link shared;
static signal_function *next_signal, *next_sysv_signal;

/* Done at load, since dlsym is not for signal handlers. Other constructors may call us earlier. */
__attribute__((constructor)) static void find_next_definitions(void)
{
    if (shared.real_sigaction)
        return;
    next_signal = dlsym(RTLD_NEXT, "signal");
    next_sysv_signal = dlsym(RTLD_NEXT, "sysv_signal");
    shared.real_sigaction = dlsym(RTLD_NEXT, "sigaction");
}

struct signal_link *signal_hooks_link(void)
{
    find_next_definitions();
    return &shared;
}

static bool is_watched(int number)
{
    find_next_definitions();
    return (unsigned)number < 32 && shared.watched >> number & 1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return (is_watched(number) ? shared.exchange_action : shared.real_sigaction)(number, action,
                                                                                 previous);
}

static sighandler_t exchange_handler(int number, sighandler_t handler, int flags,
                                     signal_function *const *next)
{
    if (!is_watched(number) || handler == SIG_ERR)
        return (*next)(number, handler);
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    return shared.exchange_action(number, &action, &previous) ? SIG_ERR : previous.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return exchange_handler(number, handler, SA_RESTART, &next_signal);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return exchange_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER), &next_sysv_signal);
}

/* What signal() stands for under -std=c99 and the like. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return sysv_signal(number, handler);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
