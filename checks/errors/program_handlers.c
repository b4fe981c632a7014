#include "checks/errors/program_handlers.h"

#include "base/macros.h"
#include "checks/errors/errors.h"
#include "checks/errors/failure.h"
#include "checks/errors/taken.h"
#include "state/thread.h"
#include "state/transport/wait.h"

#include <string.h>

static _Atomic(const void *) program_handlers[256];

static _Thread_local struct deferred_run {
    struct handler_run run;
    handle_value object;
    int code;
    uint64_t call_count; /* of the thread, when it was held back */
} deferred;

bool errors_is_handler(const void *callback)
{
    for (size_t index = 0; index < LENGTH_OF(program_handlers) && program_handlers[index];
         index++) {
        if (program_handlers[index] == callback)
            return true;
    }
    return false;
}

void program_handlers_add(const void *callback)
{
    for (size_t index = 0; index < LENGTH_OF(program_handlers); index++) {
        const void *holder = NULL;
        if (atomic_compare_exchange_strong(&program_handlers[index], &holder, callback) ||
            holder == callback)
            return;
    }
}

/* The steps after the call know more about a message that did not fit. */
static bool is_judged_later(const struct call *call, int code)
{
    enum descriptor descriptor = call->function->descriptor;
    if (call->is_untimely ||
        (descriptor != DESCRIPTOR_TRANSFER && descriptor != DESCRIPTOR_COMPLETION &&
         descriptor != DESCRIPTOR_COLLECTIVE))
        return false;
    int class = failure_class(code);
    return class == MPI_ERR_TRUNCATE || class == MPI_ERR_IN_STATUS;
}

void errors_run_handler(struct call *call, const struct handler_run *run)
{
    if (peers_is_peeking) {
        taken_error = *run->code;
    } else if (!call) {
        run->run(run);
    } else if (is_judged_later(call, *run->code)) {
        deferred = (struct deferred_run){*run, 0, *run->code, call->thread->call_count};
        /* A Fortran handle may be shorter; what follows it is the library's memory too. */
        memcpy(&deferred.object, run->object, sizeof(MPI_Comm));
        taken_error = *run->code;
    } else {
        failure_report_survivable(call, *run->code);
        run->run(run);
        failure_settle(call);
    }
}

void program_handlers_run_deferred(struct call *call)
{
    if (!deferred.run.handler || deferred.call_count != call->thread->call_count)
        return;
    struct deferred_run held = deferred;
    int code = held.code;
    held.run.object = &held.object;
    held.run.code = &code;
    held.run.run(&held.run);
    /* The libraries return what the handler leaves there. */
    if (call->result == held.code)
        call->result = code;
}
