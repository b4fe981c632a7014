/* Most callbacks get no context argument, so each distinct function needs a stub of its own. */
#include "interpose/callbacks.h"

#include "base/macros.h"
#include "checks/errors/errors.h"
#include "checks/threads/threads.h"
#include "checks/valgrind/valgrind.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/memory/heap.h"
#include "state/thread.h"

/* The longest is the copy callback of an attribute, in Fortran. */
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g
#define ARGUMENTS a, b, c, d, e, f, g

typedef long callback_function(PARAMETERS);

static _Atomic(callback_function *) callbacks[256];

/* A callback may leave by a C++ exception or longjmp. What it sets is then right as it stands. */
static long run_as_program(PARAMETERS, callback_function *callback)
{
    struct thread *thread = this_thread;
    struct call *call = thread->current, *suspended = thread->suspended;
    if (call)
        threads_before_callback(call);
    POKE(thread->current, NULL);
    thread->suspended = call;
    POKE(thread->is_inside_mpi, false);
    if (lifecycle.is_under_valgrind)
        valgrind_enter_callback(callback, (void *[]){a, b, c, d});

    long result = callback(ARGUMENTS);

    if (lifecycle.is_under_valgrind)
        valgrind_leave_callback();
    POKE(thread->is_inside_mpi, true);
    thread->suspended = suspended;
    POKE(thread->current, call);
    return result;
}

static void run_handler(const struct handler_run *run)
{
    run_as_program(run->object, run->code, run->extras[0], run->extras[1], NULL, NULL, NULL,
                   run->handler);
}

static NOINLINE long run(PARAMETERS, callback_function *callback)
{
    if (!this_thread || !this_thread->is_inside_mpi) {
        threads_unprompted_callbacks++;
        long result = callback(ARGUMENTS);
        threads_unprompted_callbacks--;
        return result;
    }
    struct call *call = this_thread->current;
    if (errors_is_handler(callback)) {
        errors_run_handler(call, &(struct handler_run){run_handler, callback, a, b, {c, d}});
        return 0;
    }
    long result = run_as_program(ARGUMENTS, callback);
    if (call)
        errors_after_callback(call);
    return result;
}

/* clang-format off */
#define SIXTEEN(each, high) \
    each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5) \
    each(high##6) each(high##7) each(high##8) each(high##9) each(high##a) each(high##b) \
    each(high##c) each(high##d) each(high##e) each(high##f)
#define EACH_STUB(each) \
    SIXTEEN(each, 0x0) SIXTEEN(each, 0x1) SIXTEEN(each, 0x2) SIXTEEN(each, 0x3) \
    SIXTEEN(each, 0x4) SIXTEEN(each, 0x5) SIXTEEN(each, 0x6) SIXTEEN(each, 0x7) \
    SIXTEEN(each, 0x8) SIXTEEN(each, 0x9) SIXTEEN(each, 0xa) SIXTEEN(each, 0xb) \
    SIXTEEN(each, 0xc) SIXTEEN(each, 0xd) SIXTEEN(each, 0xe) SIXTEEN(each, 0xf)
#define DEFINE_STUB(n) static long stub_##n(PARAMETERS) { return run(ARGUMENTS, callbacks[n]); }
#define LIST_STUB(n) stub_##n,

EACH_STUB(DEFINE_STUB)
static callback_function *const stubs[LENGTH_OF(callbacks)] = {EACH_STUB(LIST_STUB)};
/* clang-format on */

void *callback_wrap(void *callback)
{
    /* In the standard ABI, the predefined callbacks are small numbers. */
    if ((uintptr_t)callback < PAGE_BYTES_MIN)
        return callback;
    for (size_t index = 0; index < LENGTH_OF(callbacks); index++) {
        callback_function *holder = NULL;
        if (atomic_compare_exchange_strong(&callbacks[index], &holder, callback) ||
            holder == callback)
            return stubs[index];
    }
    rank_note_limit(RULES_ALL, "MPI calls inside some callbacks",
                    "the program has more than 256 of them");
    return callback;
}
