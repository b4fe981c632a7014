#include "checks/arguments/arguments.h"
#include "checks/memory/memory.h"
#include "checks/requests/requests.h"
#include "checks/verify/verify.h"
#include "interpose/allocator/memory_calls.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/flows/requests.h"
#include "interpose/messages/matching.h"
#include "state/objects/registry.h"

#include <stdlib.h>

static bool reports_statuses(const struct completion *completion)
{
    return completion->kind <= COMPLETION_GET_STATUS;
}

static bool has_one_status(const struct completion *completion)
{
    return completion->scope == SCOPE_ONE || completion->scope == SCOPE_ANY;
}

static bool provide_room(struct completion *completion)
{
    size_t count = completion->count;
    bool needs_statuses = reports_statuses(completion) && completion->statuses == MPI_STATUS_IGNORE;
    MPI_Status *statuses = &completion->own_status;
    completion->requests = &completion->one_request;
    if (count > 1) {
        size_t status_count = needs_statuses && !has_one_status(completion) ? count : 0;
        completion->requests = completion->scratch =
            malloc(count * sizeof(struct request *) + status_count * sizeof(MPI_Status));
        if (UNLIKELY(!completion->scratch)) {
            registry_note_out_of_memory();
            return false;
        }
        if (status_count > 0)
            statuses = (MPI_Status *)(completion->requests + count);
    }
    if (needs_statuses)
        completion->statuses = statuses;
    return true;
}

static void check_starts(struct completion *completion)
{
    for (int index = 0; index < completion->count; index++) {
        struct request *request = completion->requests[index];
        if (!request || !request->is_persistent || request->is_active)
            continue;
        call_check_buffers(&completion->call, request->call);
        if (UNLIKELY(options.verify))
            verify_request_starts(&completion->call, request);
    }
}

void completion_begin(struct completion *completion)
{
    struct call *call = &completion->call;
    if (!call_begin(call))
        return;
    if (completion->kind == COMPLETION_GET_STATUS && completion->scope == SCOPE_ONE)
        completion->handles = &completion->handle_by_value;
    arguments_check_completion(completion);
    if (completion->count <= 0 || !completion->handles || !provide_room(completion))
        return;
    requests_check(completion, requests_claim(completion));
    threads_enter_completion(completion);
    if (completion->kind == COMPLETION_START)
        check_starts(completion);
    for (int index = 0; completion->kind <= COMPLETION_TEST && index < completion->count; index++) {
        const struct request *request = completion->requests[index];
        if (request && request->pending_buffers)
            memory_before_completion(call, request->pending_buffers);
    }
    call_forward(call);
    if (level_is_full())
        matching_before_completion(completion);
}

static void finish(struct completion *completion, int index, MPI_Status *status)
{
    struct request *request = completion->requests[index];
    memory_unpaint_status(status);
    if (!request || !request->is_active)
        return;
    request_finish(&completion->call, request, status);
    if (completion->kind != COMPLETION_GET_STATUS)
        request->is_active = false;
}

static void finish_those_reported(struct completion *completion)
{
    MPI_Status *statuses = completion->statuses;
    if (completion->flag && !*completion->flag)
        return;
    if (completion->scope == SCOPE_SOME) {
        int done_count = *completion->done_count == MPI_UNDEFINED ? 0 : *completion->done_count;
        for (int done = 0; done < done_count; done++)
            finish(completion, completion->indices[done], &statuses[done]);
    } else if (completion->scope == SCOPE_ANY) {
        if (*completion->index != MPI_UNDEFINED)
            finish(completion, *completion->index, statuses);
    } else {
        for (int index = 0; index < completion->count; index++)
            finish(completion, index, &statuses[index]);
    }
}

static bool statuses_hold_errors(const struct completion *completion)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(completion->call.result, &class);
    return class == MPI_ERR_IN_STATUS && !has_one_status(completion);
}

static COLD void finish_after_failure(struct completion *completion)
{
    bool has_statuses = statuses_hold_errors(completion);
    if (has_statuses && completion->scope == SCOPE_SOME) {
        finish_those_reported(completion);
        return;
    }
    for (int index = 0; index < completion->count; index++) {
        MPI_Status status;
        if (has_statuses) {
            status = completion->statuses[index];
            if (status.MPI_ERROR != MPI_ERR_PENDING)
                finish(completion, index, &status);
        } else if (has_one_status(completion) && !completion->call.is_unsound &&
                   (!completion->index || *completion->index == index)) {
            status = *completion->statuses;
            status.MPI_ERROR = completion->call.result;
            finish(completion, index, &status);
        }
        if (completion->handles[index] == MPI_REQUEST_NULL)
            finish(completion, index, NULL);
    }
}

/* Open MPI replaces the handle of a buffered send whose last message is still on its way. */
static void record_starts(struct completion *completion)
{
    for (int index = 0; index < completion->count; index++) {
        struct request *request = completion->requests[index];
        if (!request)
            continue;
        if (UNLIKELY(request->object.value != HANDLE_VALUE(completion->handles[index])))
            request_rename(request, completion->handles[index]);
        request_activate(&completion->call, request);
    }
}

static void record(struct completion *completion)
{
    struct call *call = &completion->call;
    struct request *first = completion->requests[0];
    if (reports_statuses(completion)) {
        if (call_succeeded(call))
            finish_those_reported(completion);
        else
            finish_after_failure(completion);
    } else if (!call_succeeded(call)) {
        return;
    } else if (completion->kind == COMPLETION_START) {
        record_starts(completion);
    } else if (first && completion->kind == COMPLETION_CANCEL) {
        first->cancel_requested = true;
    } else if (first && first->is_shared) {
        request_finish(call, first, NULL);
    } else if (first) {
        buffers_abandon(&first->pending_buffers);
    }
}

static bool has_ended_any(const struct completion *completion)
{
    return completion->kind == COMPLETION_WAIT || completion->kind == COMPLETION_FREE ||
           (completion->kind == COMPLETION_TEST &&
            (!call_succeeded(&completion->call) ||
             (completion->flag ? *completion->flag : *completion->done_count) != 0));
}

void completion_end(struct completion *completion)
{
    struct call *call = &completion->call;
    if (LIKELY(completion->requests)) {
        if (level_is_full())
            matching_after_completion(completion);
        record(completion);
        threads_leave_completion(completion);
        if (has_ended_any(completion))
            call_stack(call);
        requests_release(completion);
    }
    call_end(call);
    if (completion->scratch)
        free(completion->scratch);
}
