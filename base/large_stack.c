#include "base/large_stack.h"

#include "base/macros.h"

#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <valgrind/valgrind.h>

static struct {
    void (*function)(void *context);
    void *context;
    ucontext_t caller, callee;
} run;

static char stack[2 << 20] __attribute__((aligned(16)));

static void enter(void)
{
    run.function(run.context);
}

void large_stack_run(void (*function)(void *context), void *context)
{
    run.function = function;
    run.context = context;
    getcontext(&run.callee);
    run.callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    run.callee.uc_link = &run.caller;
    /* A handler of the program's, such as a garbage collector's, expects the thread's own stack. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
    sigfillset(&run.callee.uc_sigmask);
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        sigdelset(&run.callee.uc_sigmask, faults[i]);
    makecontext(&run.callee, enter, 0);
    unsigned id = VALGRIND_STACK_REGISTER(stack, stack + sizeof stack - 1);
    swapcontext(&run.caller, &run.callee);
    VALGRIND_STACK_DEREGISTER(id);
}

void large_stack_leave(void)
{
    setcontext(&run.caller);
    abort();
}
