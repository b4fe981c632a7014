#include "checks/crash/safe_steps.h"

#include "base/arch/arch.h"

#include <setjmp.h>
#include <sys/syscall.h>
#include <time.h>
#include <valgrind/valgrind.h>

/* The unwinder blocks all signals at times, so only SIGKILL is sure to end a step. */
enum { SECONDS_UNTIL_KILL = 10 };

static _Alignas(16) char spare_stack[512 << 10];
static _Atomic pid_t working_thread;
static sigjmp_buf *volatile way_out;
static struct time_limit step_limit;
static int step_seconds;

static void timer_set(int timer, int seconds)
{
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}

/* By system call, since older versions of glibc allocate. Returns -1 on failure. */
static int timer_start(int number, int seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = number,
                             .sigev_value.sival_ptr = spare_stack,
                             ._sigev_un._tid = gettid()};
    int timer;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) != 0)
        return -1;
    timer_set(timer, seconds);
    return timer;
}

struct time_limit time_limit_start(int number, int seconds)
{
    return (struct time_limit){timer_start(number, seconds),
                               timer_start(SIGKILL, seconds + SECONDS_UNTIL_KILL)};
}

bool time_limit_has_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == spare_stack;
}

void safe_step(void (*step)(void), int seconds)
{
    step_seconds = seconds;
    step_limit = time_limit_start(SIGSEGV, seconds);
    sigjmp_buf here;
    if (sigsetjmp(here, true) == 0) {
        way_out = &here;
        step();
    }
    way_out = NULL;
    syscall(SYS_timer_delete, step_limit.timer);
    syscall(SYS_timer_delete, step_limit.kill_timer);
}

void safe_step_renew(void)
{
    timer_set(step_limit.timer, step_seconds);
    timer_set(step_limit.kill_timer, step_seconds + SECONDS_UNTIL_KILL);
}

bool safe_steps_take_signal(const siginfo_t *info)
{
    if (!working_thread || working_thread != gettid())
        return false;
    if (way_out)
        siglongjmp(*way_out, 1);
    return !signal_is_from_kernel(info); /* it was pending when the work began */
}

static void (*current_work)(void *argument);

static void run_work(void *argument)
{
    /* Now that we are off the signal stack, a signal would start at its top again, and overwrite
     * the context of the one that brought us here. */
    stack_t signal_stack;
    bool is_disabled = sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &signal_stack) == 0;
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        signal_mask(SIG_UNBLOCK, faults[i]);
    current_work(argument);
    if (is_disabled)
        sigaltstack(&signal_stack, NULL);
}

void safe_steps_run(void (*work)(void *argument), void *argument)
{
    pid_t self = gettid();
    if (working_thread == self)
        return;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    for (pid_t nobody = 0; !atomic_compare_exchange_strong(&working_thread, &nobody, self);
         nobody = 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    /* Through a pointer, so that the compiler assumes nothing about what the call clobbers. */
    __typeof__(arch_call_on_stack) *volatile call = arch_call_on_stack;
    unsigned id = VALGRIND_STACK_REGISTER(spare_stack, spare_stack + sizeof spare_stack);
    current_work = work;
    call(argument, run_work, spare_stack + sizeof spare_stack - 16);
    VALGRIND_STACK_DEREGISTER(id);
    working_thread = 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
