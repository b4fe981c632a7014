#include "state/objects/request_claims.h"

#include "state/bindings.h"
#include "state/objects/request_descriptor.h"
#include "state/objects/request_ring.h"
#include "state/thread.h"

#include <sys/param.h>

/* Where the search of a ring left off. */
struct ring_cursor {
    struct request *oldest, *chosen;
};

static ALWAYS_INLINE struct request *find(const struct completion *completion,
                                          const MPI_Request *handle, struct ring_cursor *cursor)
{
    if (!cursor->oldest || cursor->oldest->object.value != HANDLE_VALUE(*handle)) {
        struct request *request = ring_find(*handle);
        if (!request || PEEK(request->newer) == request)
            return request;
        *cursor = (struct ring_cursor){request, request};
    } else {
        /* An array is usually filled in order. */
        struct request *next = PEEK(cursor->chosen->newer);
        if (LIKELY(next->home == handle && !request_is_claimed(next)))
            return cursor->chosen = next;
    }
    const int *in_fortran = bindings_fortran_requests(&completion->call);
    const void *home =
        in_fortran ? in_fortran + (handle - completion->handles) : (const void *)handle;
    return cursor->chosen = ring_choose(cursor->oldest, cursor->chosen, home);
}

/* Whatever this call does to the request, the array's next call must look at it anew. */
static void take_from_array(struct request *request)
{
    struct request_array *array = PEEK(request->array);
    if (array->is_in_use)
        array->is_stale = true;
    else
        request_array_unlist(array, request->array_index);
}

static uint64_t claim_of(const struct completion *completion)
{
    const struct thread *thread = completion->call.thread;
    return (uint64_t)PEEK(thread->number) << 48 | PEEK(thread->call_count);
}

static ALWAYS_INLINE struct request *claim_one(const struct completion *completion, int index,
                                               struct request *request, uint64_t claim,
                                               struct claims *claims)
{
    if (UNLIKELY(!request || PEEK(request->object.copies) == 0)) {
        claims->are_ordinary = false;
        return request;
    }
    if (UNLIKELY(request->claim == claim)) {
        if (request->is_active || completion->kind == COMPLETION_START)
            claims->repeated = MAX(claims->repeated, index);
        return NULL;
    }
    if (UNLIKELY(PEEK(request->array)))
        take_from_array(request);
    if (UNLIKELY(request->ready_partitions))
        claims->are_ordinary = false;
    request->claim = claim;
    return request;
}

static struct claims claim_each(struct completion *completion)
{
    struct claims claims = {-1, true};
    struct ring_cursor cursor = {0};
    uint64_t claim = claim_of(completion);
    const MPI_Request *handles = completion->handles;
    struct request **requests = completion->requests;
    for (int index = 0, count = completion->count; index < count; index++)
        requests[index] =
            handles[index] == MPI_REQUEST_NULL
                ? NULL
                : claim_one(completion, index, find(completion, &handles[index], &cursor), claim,
                            &claims);
    return claims;
}

/* A handle that is not listed here differs again in the next call, and so is judged again. */
static void list_one(struct completion *completion, int index, struct request *request,
                     struct claims *claims)
{
    struct request_array *array = completion->array;
    if (!request || PEEK(request->object.copies) == 0) {
        claims->are_ordinary = false;
        completion->requests[index] = request;
    } else if (PEEK(request->array) == array) {
        if (request->is_active)
            claims->repeated = MAX(claims->repeated, MAX(index, request->array_index));
    } else if (request_is_claimed(request)) {
        array->is_stale = true;
        completion->requests[index] =
            claim_one(completion, index, request, claim_of(completion), claims);
    } else {
        if (PEEK(request->array))
            take_from_array(request);
        request_array_list(array, index, request);
    }
}

static NOINLINE struct claims claim_changed(struct completion *completion)
{
    struct request_array *array = completion->array;
    struct claims claims = {-1, true};
    struct ring_cursor cursor = {0};
    request_array_compare(array, completion->handles);
    /* All at first, since a handle may have moved. */
    VECTOR_EACH (index, &array->changed)
        request_array_unlist(array, *index);
    completion->requests = array->requests.items;
    completion->fresh = array->changed.items;
    completion->fresh_count = (int)array->changed.count;
    VECTOR_EACH (index, &array->changed)
        if (completion->handles[*index] != MPI_REQUEST_NULL)
            list_one(completion, *index, find(completion, &completion->handles[*index], &cursor),
                     &claims);
    return claims;
}

static bool may_come_again(const struct completion *completion)
{
    return completion->count >= REQUEST_ARRAY_MIN_COUNT &&
           completion->kind <= COMPLETION_GET_STATUS &&
           (completion->kind != COMPLETION_WAIT || completion->scope != SCOPE_ALL);
}

struct claims requests_claim(struct completion *completion)
{
    completion->fresh_count = completion->count;
    lock_acquire(&table_lock);
    if (may_come_again(completion))
        completion->array = request_array_take(completion);
    struct claims claims = completion->array ? claim_changed(completion) : claim_each(completion);
    lock_release(&table_lock);
    return claims;
}

/* Most requests have nothing attached by now, and their records are spare at once. */
static ALWAYS_INLINE void end(const struct call *call, struct request *request,
                              struct ended_requests *ended)
{
    POKE(request->object.copies, 0);
    request->object.destroyer = call->function;
    request->object.freed_at = call->stack;
    ring_leave(request);
    ended->count++;
    if (!request->is_shared) {
        ended->unshared++;
        ended->sends += request->sends;
        ended->receives += request->only_receives;
    }
    if (LIKELY(request->object.pins == 1 && !request->match && !request->pending_buffers) &&
        request_descriptor_release_plain(request)) {
        request->object.pins = 0;
        request->object.is_disposed = true;
        table_recycle_if_unused(&request->object);
    } else {
        request->next_ended = ended->rest;
        ended->rest = request;
    }
}

static ALWAYS_INLINE void unclaim_each(const struct completion *completion,
                                       struct ended_requests *ended)
{
    bool may_end = completion->kind != COMPLETION_GET_STATUS;
    const MPI_Request *handles = completion->handles;
    struct request *const *requests = completion->requests;
    /* Backwards, so that a ring's entry in the table changes last, and only once. */
    for (int index = completion->count; index-- > 0;) {
        struct request *request = requests[index];
        if (!request)
            continue;
        request->claim = 0;
        if (may_end && handles[index] == MPI_REQUEST_NULL && PEEK(request->object.copies) > 0)
            end(&completion->call, request, ended);
    }
}

static NOINLINE struct ended_requests unclaim_array(const struct completion *completion)
{
    struct ended_requests ended = {0};
    struct request_array *array = completion->array;
    if (UNLIKELY(array->is_stale)) {
        unclaim_each(completion, &ended);
        request_array_shorten(array, 0);
    } else if (completion->kind != COMPLETION_GET_STATUS) {
        request_array_compare(array, completion->handles);
        VECTOR_EACH (index, &array->changed) {
            struct request *request = completion->requests[*index];
            request_array_unlist(array, *index);
            if (request && completion->handles[*index] == MPI_REQUEST_NULL)
                end(&completion->call, request, &ended);
        }
    }
    array->is_in_use = array->is_stale = false;
    return ended;
}

struct ended_requests requests_unclaim(struct completion *completion)
{
    struct ended_requests ended = {0};
    lock_acquire(&table_lock);
    if (completion->array)
        ended = unclaim_array(completion);
    else
        unclaim_each(completion, &ended);
    lock_release(&table_lock);
    return ended;
}
