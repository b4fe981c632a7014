#include "checks/matching/deadlock/interruptions.h"

#include "base/files.h"
#include "base/macros.h"
#include "checks/crash/dispositions.h"
#include "symbols/place.h"

#include <fcntl.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static sighandler_t earlier[NSIG], ignored[NSIG];

/* NULL if there is none. */
static sighandler_t handler_of(int number)
{
    struct sigaction action = {0};
    (dispositions_are_ours() ? dispositions_exchange : sigaction)(number, NULL, &action);
    return action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ? NULL : action.sa_handler;
}

void interruptions_begin_ignoring(void)
{
    for (int number = 1; number < NSIG; number++)
        earlier[number] = handler_of(number);
}

void interruptions_end_ignoring(void)
{
    for (int number = 1; number < NSIG; number++)
        if (handler_of(number) != earlier[number])
            ignored[number] = handler_of(number);
}

/* A thread that does nothing cannot raise these. */
static bool is_synchronous(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT || number == SIGPIPE ||
           number == SIGXFSZ;
}

/* These runtimes install handlers unasked, which only report or end the process. */
static bool is_of_a_runtime(int number, sighandler_t handler)
{
    static const struct {
        const char *prefix;
        int number; /* 0 for any */
    } runtimes[] = {
        {"libgfortran", 0}, {"libifcore", 0},   {"libpetsc", 0},       {"libucs", 0},
        {"libpsm", 0},      {"python", SIGINT}, {"libpython", SIGINT}, {"libinfinipath", 0},
    };
    const char *name = path_name(place_of_frame((const char *)handler + 1).path);
    for (size_t i = 0; i < LENGTH_OF(runtimes); i++)
        if (strncmp(name, runtimes[i].prefix, strlen(runtimes[i].prefix)) == 0)
            return runtimes[i].number == 0 || runtimes[i].number == number;
    return false;
}

static bool is_handled(int number)
{
    sighandler_t handler = is_synchronous(number) ? NULL : handler_of(number);
    return handler && handler != ignored[number] && !is_of_a_runtime(number, handler);
}

bool interruptions_are_possible(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_handled(number))
            return true;
    return false;
}

static bool has_posix_timer(void)
{
    char first;
    int file = open("/proc/self/timers", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool has_any = read(file, &first, 1) == 1;
    close(file);
    return has_any;
}

bool interruptions_are_due(double seconds)
{
    struct itimerval timer = {0};
    getitimer(ITIMER_REAL, &timer);
    if (timerisset(&timer.it_value) && (double)timer.it_value.tv_sec < seconds &&
        is_handled(SIGALRM))
        return true;
    return seconds > 0 && has_posix_timer() && interruptions_are_possible();
}
