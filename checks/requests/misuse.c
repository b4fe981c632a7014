#include "checks/requests/requests.h"

#include "checks/handles/handles.h"
#include "generated/steps.h"

struct misuse {
    const char *what, *help; /* NULL if there is none */
};

static struct handle_source source_of(const struct completion *completion, int index)
{
    if (completion->handles == &completion->handle_by_value)
        return (struct handle_source){&completion->handle_by_value, NO_INDEX};
    return (struct handle_source){&completion->handles,
                                  completion->scope == SCOPE_ONE ? NO_INDEX : index};
}

static COLD void report(struct completion *completion, int index, const struct request *request,
                        struct misuse misuse)
{
    struct call *call = &completion->call;
    struct finding_parts parts = request_history(request);
    struct phrase detail =
        phrase_of("%s: made by %s", handle_name(call, source_of(completion, index)).text,
                  request->object.creator->name);
    parts.detail = detail.text;
    parts.help = misuse.help;
    call_report(call, RULE_REQUEST_MISUSE, &parts, "is given %s", misuse.what);
}

/* The operations that must run to their end: NULL, or how to name this one. */
static const char *unstoppable_kind(const struct request *request)
{
    const struct function *creator = request->object.creator;
    const struct transfer *transfer = request_transfer(request);
    if (creator->descriptor == DESCRIPTOR_RMA_ACCESS)
        return "a one-sided operation, which only a wait or a test may end";
    if (creator->flags & FUNCTION_COLLECTIVE)
        return "an active collective, which only a wait or a test may end";
    if (transfer && transfer->is_partitioned)
        return "an active partitioned operation, which only a wait or a test may end";
    return NULL;
}

static struct misuse misuse_of(enum completion_kind kind, const struct request *request)
{
    if (kind == COMPLETION_START && !request->is_persistent)
        return (struct misuse){
            "a request that is not persistent",
            "leave out the start, or make the request with a call such as MPI_Send_init"};
    if (kind == COMPLETION_START && request->is_active)
        return (struct misuse){"a request that is still active",
                               "complete the request before you start it again"};
    if (kind == COMPLETION_CANCEL && !request->is_active)
        return (struct misuse){"a persistent request that is not active",
                               "cancel it only between its start and its completion"};
    /* A shared value may stand for another operation than the one that we guess. */
    if (!request->is_active || request->is_known_complete || request->is_shared)
        return (struct misuse){0};
    return (struct misuse){unstoppable_kind(request),
                           "complete the request with a wait or a test instead"};
}

/* Legal, and the standard advises against it: nothing will ever tell that the data has arrived. */
static COLD void check_freed_receive(struct completion *completion, const struct request *request)
{
    const struct transfer *transfer = request_transfer(request);
    bool receives = request->only_receives || (transfer && transfer->receive.access != ACCESS_NONE);
    if (!receives || !request->pending_buffers || request->cancel_requested)
        return;
    struct finding_parts parts = {
        .is_warning = true,
        .started_at = request->started_at,
        .help = "complete the receive with a wait or a test before using its buffer"};
    call_report(&completion->call, RULE_REQUEST_MISUSE, &parts,
                "is given an active receive, whose end can now never be seen");
}

static bool waits_for_each(const struct completion *completion)
{
    return completion->kind == COMPLETION_WAIT &&
           (completion->scope == SCOPE_ALL || completion->count == 1);
}

void requests_check(struct completion *completion, struct claims claims)
{
    int repeated = claims.repeated;
    enum completion_kind kind = completion->kind;
    bool acts_on_each = kind >= COMPLETION_START;
    if (UNLIKELY(repeated >= 0 && kind != COMPLETION_GET_STATUS)) {
        handle_value value = HANDLE_VALUE(completion->handles[repeated]);
        report(completion, repeated, (struct request *)object_find(OBJECT_REQUEST, value),
               (struct misuse){"the same request twice",
                               "store each request in an element of its own"});
    }
    if (LIKELY(claims.are_ordinary) && !acts_on_each)
        return;
    COMPLETION_EACH_FRESH (index, completion) {
        struct request *request = completion->requests[index];
        MPI_Request handle = completion->handles[index];
        if (LIKELY(request && request->object.copies > 0)) {
            struct misuse misuse = acts_on_each ? misuse_of(kind, request) : (struct misuse){0};
            if (UNLIKELY(misuse.what))
                report(completion, index, request, misuse);
            else if (kind == COMPLETION_FREE)
                check_freed_receive(completion, request);
            else if (UNLIKELY(request->ready_partitions) && waits_for_each(completion))
                partitions_check_wait(&completion->call, request);
            continue;
        }
        completion->requests[index] = NULL;
        bool is_repeat = !request && handle != MPI_REQUEST_NULL &&
                         object_find_live(OBJECT_REQUEST, HANDLE_VALUE(handle));
        if ((handle != MPI_REQUEST_NULL || acts_on_each) && !is_repeat &&
            !completion->call.has_error)
            handle_judge(&completion->call, OBJECT_REQUEST, HANDLE_VALUE(handle),
                         source_of(completion, index));
    }
}

void requests_check_grequest_complete(struct general *general)
{
    struct call *call = &general->call;
    const union word *argument = general_argument(general, ARG_request);
    struct request *request = (struct request *)object_find(OBJECT_REQUEST, argument->handle);
    bool is_generalized = request && request->object.creator->descriptor == DESCRIPTOR_GENERAL &&
                          !(request->object.creator->flags & FUNCTION_COLLECTIVE);
    /* MPI_Request_free may come first: the request then lives until this call. */
    if (is_generalized && !atomic_exchange(&request->is_grequest_complete, true))
        return;
    if (!request || request->object.copies == 0) {
        handle_judge(call, OBJECT_REQUEST, argument->handle,
                     (struct handle_source){argument, NO_INDEX});
        return;
    }
    struct finding_parts parts = request_history(request);
    parts.help = "call it once for each request from MPI_Grequest_start, and for no other";
    call_report(call, RULE_REQUEST_MISUSE, &parts, "is given a request that %s",
                is_generalized ? "is complete already" : "is not a generalized request");
}
