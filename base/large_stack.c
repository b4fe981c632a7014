#include "base/large_stack.h"

#include "base/macros.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <valgrind/valgrind.h>

enum { STACK_BYTES = 2 << 20 };

static struct run {
    _Alignas(16) char stack[STACK_BYTES];
    void (*function)(void *context);
    void *context;
    ucontext_t caller, callee;
} runs[LARGE_STACK_COUNT];

static void enter(int which)
{
    runs[which].function(runs[which].context);
}

void large_stack_run(enum large_stack which, void (*function)(void *context), void *context)
{
    struct run *run = &runs[which];
    run->function = function;
    run->context = context;
    getcontext(&run->callee);
    run->callee.uc_stack = (stack_t){.ss_sp = run->stack, .ss_size = STACK_BYTES};
    run->callee.uc_link = &run->caller;
    /* A handler of the program's, such as a garbage collector's, expects the thread's own stack. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
    sigfillset(&run->callee.uc_sigmask);
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        sigdelset(&run->callee.uc_sigmask, faults[i]);
    makecontext(&run->callee, (void (*)(void))enter, 1, (int)which);
    unsigned id = VALGRIND_STACK_REGISTER(run->stack, run->stack + STACK_BYTES - 1);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    swapcontext(&run->caller, &run->callee);
    pthread_setcancelstate(cancel_state, NULL);
    VALGRIND_STACK_DEREGISTER(id);
}

void large_stack_leave(enum large_stack which)
{
    setcontext(&runs[which].caller);
    abort();
}
