/* Two threads that wait for, test, start or free one request. */
#include "checks/threads/threads.h"

#include "checks/report.h"
#include "checks/threads/sharing.h"
#include "state/objects/request_array.h"
#include "state/pending/pending_buffer.h"

static COLD void report(struct call *call, const struct request *request, const struct pair *pair)
{
    struct finding *finding = call_finding(call, RULE_THREAD_LEVEL);
    if (!finding)
        return;
    finding_message(finding, "%s is given a request that another thread %s %s",
                    call->function->name, pair_verb(pair),
                    pair->other.function->id == FN_Request_free ? "freeing"
                                                                : "waiting for or testing");
    pair_describe(finding, pair);
    pair_explain_mismatch(finding, pair);
    finding_object_history(finding, &request->object);
    finding_help(finding, "let one thread at a time complete a request");
    finding_emit(finding);
}

/* Where several requests have one value, the record that we found is a guess. */
static bool is_surely_meant(const struct request *request)
{
    return request && request->is_active && !request->is_shared && request->newer == request;
}

/* A call on a remembered array notes the array, and of its requests only the new ones. */
static void check_request(struct completion *completion, struct request *request)
{
    const struct request_array *array = PEEK(request->array);
    struct pair_search search = {
        .use.kind = USE_COMPLETION, .object = &request->object, .against = USE_BIT(USE_COMPLETION)};
    struct pair_search in_array = {.use = {USE_COMPLETION, .subject = array},
                                   .against = USE_BIT(USE_COMPLETION),
                                   .judge = pair_judge_open_call,
                                   .is_passing = true};
    struct pair pair;
    if ((array && array != completion->array && pair_find(&in_array, &pair)) ||
        pair_find(&search, &pair))
        report(&completion->call, request, &pair);
}

/* Any thread may look at a request, or cancel it, while another waits for it. */
void threads_check_requests(struct completion *completion)
{
    struct call *call = &completion->call;
    enum completion_kind kind = completion->kind;
    if (kind == COMPLETION_GET_STATUS || kind == COMPLETION_CANCEL || !level_allows_threads())
        return;
    bool has_any = completion->array;
    if (completion->array)
        pair_note(&(struct use_of_call){USE_COMPLETION, .subject = completion->array});
    COMPLETION_EACH_FRESH (index, completion) {
        struct request *request = completion->requests[index];
        has_any |= request != NULL;
        if (is_surely_meant(request) && !call->has_error)
            check_request(completion, request);
        if (kind == COMPLETION_START && request && request->call && !request->is_active)
            sharing_check_buffers(call, request->call);
    }
    sharing_check_request_variables(call, completion->handles, completion->count, has_any);
}

/* MPI has used the buffers up to this call. */
static void note_end(const struct request *request)
{
    if (!request || request->is_shared)
        return;
    for (const struct pending_buffer *pending = request->pending_buffers; pending;
         pending = pending->next)
        if (!pending->is_rma && !pending->is_gone && !pending->is_reported &&
            !pending->is_partitioned)
            pair_note(&(struct use_of_call){pending->access & ACCESS_WRITE ? USE_WRITE : USE_READ,
                                            .region = pending->region,
                                            .parameter = pending->parameter});
}

void threads_note_requests(struct completion *completion)
{
    struct call *call = &completion->call;
    struct request *const *requests = completion->requests;
    if (call->result != MPI_SUCCESS || (completion->flag && !*completion->flag) ||
        completion->kind > COMPLETION_TEST)
        return;
    if (completion->scope == SCOPE_ANY) {
        if (*completion->index != MPI_UNDEFINED)
            note_end(requests[*completion->index]);
    } else if (completion->scope == SCOPE_SOME) {
        for (int done = 0; done < *completion->done_count; done++)
            note_end(requests[completion->indices[done]]);
    } else {
        for (int index = 0; index < completion->count; index++)
            note_end(requests[index]);
    }
}
