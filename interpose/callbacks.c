/* Most callbacks get no context argument, so each distinct function needs a stub of its own. */
#include "interpose/callbacks.h"

#include "base/thread_block.h"
#include "checks/errors/failure.h"
#include "checks/rma/threads/threads.h"
#include "checks/threads/threads.h"
#include "generated/steps.h"
#include "interpose/errors/errors.h"
#include "interpose/valgrind/valgrind.h"
#include "report/rank.h"
#include "state/memory/heap.h"
#include "state/recorder.h"
#include "state/thread.h"
#include "state/transport/wait.h"

#include <string.h>

/* The longest is the copy callback of an attribute, in Fortran. */
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g
#define ARGUMENTS a, b, c, d, e, f, g

typedef long callback_function(PARAMETERS);

static _Atomic(callback_function *) callbacks[256];
static atomic_bool is_error_handler[LENGTH_OF(callbacks)];

/* A run of the program's error handler that waits until the call's other steps are over. */
static _Thread_local struct put_off_handler {
    callback_function *handler;
    handle_value object;
    int code;
    void *extras[2];     /* each library passes something of its own */
    uint64_t call_count; /* of the thread, when the error was raised */
} * put_off;

/* A callback may leave by a C++ exception or longjmp. So the state during it must be
 * that of a thread outside MPI. */
static long run_as_program(PARAMETERS, callback_function *callback)
{
    struct thread *thread = this_thread;
    struct call *call = thread->current, *suspended = thread->suspended;
    if (call && thread->noted_call) {
        hybrid_abandon();
        threads_leave(call);
    }
    uint64_t open_call = thread->flight->open_call;
    recorder_set_open_call(thread, 0);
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
    recorder_set_open_call(thread, open_call);
    return result;
}

/* The steps after the call know more about a message that did not fit. */
static bool is_judged_later(const struct call *call, int code)
{
    enum descriptor descriptor = call->function->descriptor;
    return !call->is_untimely &&
           (descriptor == DESCRIPTOR_TRANSFER || descriptor == DESCRIPTOR_COMPLETION ||
            descriptor == DESCRIPTOR_COLLECTIVE) &&
           (failure_class(code) == MPI_ERR_TRUNCATE || failure_class(code) == MPI_ERR_IN_STATUS);
}

/* The handler may never return, so the finding has to come first. */
static void run_error_handler(void *object, int *code, void *c, void *d, callback_function *handler)
{
    struct call *call = this_thread->current;
    if (peers_is_peeking) {
        handled_error = *code;
    } else if (call && is_judged_later(call, *code) && THREAD_BLOCK(put_off)) {
        *put_off = (struct put_off_handler){handler, 0, *code, {c, d}, call->thread->call_count};
        /* A Fortran handle may be shorter; what follows it is the library's memory too. */
        memcpy(&put_off->object, object, sizeof(MPI_Comm));
        handled_error = *code;
    } else {
        if (call)
            failure_report_survivable(call, *code);
        run_as_program(object, code, c, d, NULL, NULL, NULL, handler);
        if (call)
            call->is_failure_judged = true;
    }
}

void callbacks_run_put_off_handler(struct call *call)
{
    if (!put_off || put_off->call_count != call->thread->call_count)
        return;
    struct put_off_handler run = *put_off;
    int code = run.code;
    run_as_program(&run.object, &code, run.extras[0], run.extras[1], NULL, NULL, NULL, run.handler);
    /* The libraries return what the handler leaves there. */
    if (call->result == run.code)
        call->result = code;
}

static NOINLINE long run(PARAMETERS, size_t index)
{
    callback_function *callback = callbacks[index];
    long result = 0;
    if (!this_thread || !this_thread->is_inside_mpi) {
        threads_unprompted_callbacks++;
        result = callback(ARGUMENTS);
        threads_unprompted_callbacks--;
    } else if (is_error_handler[index]) {
        run_error_handler(a, b, c, d, callback);
    } else {
        result = run_as_program(ARGUMENTS, callback);
        /* The callback of an attribute or a generalized request may make the call fail on purpose.
         */
        struct call *call = this_thread->current;
        if (call && (call->function->descriptor == DESCRIPTOR_GENERAL ||
                     call->function->descriptor == DESCRIPTOR_COMPLETION))
            call->is_failure_judged = true;
    }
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
#define DEFINE_STUB(n) static long stub_##n(PARAMETERS) { return run(ARGUMENTS, n); }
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

void callbacks_record_error_handler(struct general *general)
{
    for (size_t index = 0; index < LENGTH_OF(callbacks); index++)
        if ((void *)callbacks[index] == general->arguments[0].pointer)
            is_error_handler[index] = true;
}
