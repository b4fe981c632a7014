/* Finding requests by their handles. Several may have one value: those that the library completed
 * at once, and one that a thread has just completed whose value another thread has just received.
 * They form a ring, whose oldest member is in the table. */
#include "state/objects/request.h"

#include "state/abi/abi.h"
#include "state/objects/registry.h"
#include "state/objects/table.h"
#include "state/thread.h"

#include <string.h>

/* How far from either end of a ring we look for the request that was returned to an address. */
enum { RING_SEARCH_LENGTH = 4 };

static _Atomic(struct request *) undone_shared;

static struct request *lookup(MPI_Request handle)
{
    return (struct request *)table_lookup(OBJECT_REQUEST, HANDLE_VALUE(handle));
}

static void join_ring(struct request *request, struct request *oldest)
{
    POKE(request->newer, oldest);
    request->older = oldest->older;
    POKE(oldest->older->newer, request);
    oldest->older = request;
}

static void leave_ring(struct request *request)
{
    if (request->newer == request)
        return;
    struct request *newer = request->newer;
    newer->older = request->older;
    POKE(request->older->newer, newer);
    request->older = request;
    POKE(request->newer, request);
    if (request->object.is_in_table) {
        table_remove(&request->object);
        table_insert(&newer->object);
    }
}

static void list_undone(struct request *request)
{
    table_pin(&request->object);
    request->next_undone = atomic_load_explicit(&undone_shared, memory_order_relaxed);
    atomic_store_explicit(&undone_shared, request, memory_order_relaxed);
}

/* If the library returns a value again while no call is completing its request, it must be the
 * value of all operations that are complete at once. */
static bool proves_shared(struct request *oldest)
{
    if (!oldest || oldest->is_persistent || (oldest->claim && !oldest->is_shared))
        return false;
    if (!oldest->is_shared && !oldest->is_done)
        list_undone(oldest);
    oldest->is_shared = true;
    return true;
}

/* Drops the record of a freed request that had this value. */
static struct request *lookup_live(MPI_Request handle)
{
    struct request *oldest = lookup(handle);
    if (!oldest || oldest->object.copies > 0)
        return oldest;
    table_remove(&oldest->object);
    return NULL;
}

static void enter(struct request *request, struct request *oldest)
{
    if (oldest)
        join_ring(request, oldest);
    else
        table_insert(&request->object);
}

struct request *request_create(struct call *call)
{
    const struct stack *stack = call_stack(call);
    MPI_Request handle = *call->request_handle;
    bool is_persistent = call->function->flags & FUNCTION_PERSISTENT;

    lock_acquire(&table_lock);
    struct request *oldest = lookup_live(handle);
    struct request *request = (struct request *)table_allocate(OBJECT_REQUEST, sizeof *request);
    if (UNLIKELY(!request)) {
        lock_release(&table_lock);
        registry_note_out_of_memory();
        return NULL;
    }
    memset(request, 0, offsetof(struct request, descriptor));
    request->object.value = HANDLE_VALUE(handle);
    request->object.kind = OBJECT_REQUEST;
    POKE(request->object.copies, 1);
    request->object.creator = call->function;
    request->object.created_at = request->started_at = stack;
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    request->is_shared = !is_persistent && (abi_request_is_shared(handle) || proves_shared(oldest));
    request->home = call->request_handle;
    request->older = request;
    POKE(request->newer, request);
    request->object.pins = 1;
    request_descriptor_copy(request, call);
    enter(request, oldest);
    lock_release(&table_lock);
    return request;
}

void request_rename(struct request *request, MPI_Request handle)
{
    lock_acquire(&table_lock);
    leave_ring(request);
    if (request->object.is_in_table)
        table_remove(&request->object);
    request->object.value = HANDLE_VALUE(handle);
    enter(request, lookup_live(handle));
    lock_release(&table_lock);
}

void request_list_undone_shared(struct request *request)
{
    lock_acquire(&table_lock);
    list_undone(request);
    lock_release(&table_lock);
}

struct request *requests_take_undone_shared(void)
{
    if (!atomic_load_explicit(&undone_shared, memory_order_relaxed))
        return NULL;
    lock_acquire(&table_lock);
    struct request *list = atomic_exchange_explicit(&undone_shared, NULL, memory_order_relaxed);
    lock_release(&table_lock);
    return list;
}

/* Prefers the request whose handle was returned to the variable `home`, else the oldest that no
 * call has claimed. `from` is the last request chosen in this ring, or else its oldest. */
static struct request *choose_in_ring(struct request *oldest, struct request *from,
                                      const MPI_Request *home)
{
    struct request *forward = from, *backward = oldest->older;
    for (int step = 0; step < RING_SEARCH_LENGTH; step++) {
        if (forward->home == home && !forward->claim)
            return forward;
        if (backward->home == home && !backward->claim)
            return backward;
        forward = forward->newer;
        backward = backward->older;
    }
    forward = from;
    do {
        if (!forward->claim)
            return forward;
        forward = forward->newer;
    } while (forward != from);
    return oldest;
}

int requests_claim(struct completion *completion)
{
    const struct thread *thread = completion->call.thread;
    uint64_t claim = (uint64_t)thread->number << 48 | thread->call_count;
    int repeated = -1;
    struct request *last_in_ring = NULL;
    lock_acquire(&table_lock);
    for (int index = 0; index < completion->count; index++) {
        MPI_Request handle = completion->handles[index];
        struct request *request = handle == MPI_REQUEST_NULL ? NULL : lookup(handle);
        if (request && request->newer != request) {
            bool continues = last_in_ring && last_in_ring->object.value == request->object.value;
            request = last_in_ring = choose_in_ring(request, continues ? last_in_ring : request,
                                                    &completion->handles[index]);
        }
        if (request && request->claim == claim) {
            if (request->is_active || completion->kind == COMPLETION_START)
                repeated = index;
            request = NULL;
        } else if (request && request->object.copies > 0) {
            request->claim = claim;
        }
        completion->requests[index] = request;
    }
    lock_release(&table_lock);
    return repeated;
}

int requests_unclaim(struct completion *completion)
{
    bool may_retire = completion->kind != COMPLETION_GET_STATUS;
    int end = 0;
    lock_acquire(&table_lock);
    for (int index = 0; index < completion->count; index++) {
        struct request *request = completion->requests[index];
        if (!request)
            continue;
        request->claim = 0;
        if (may_retire && completion->handles[index] == MPI_REQUEST_NULL &&
            request->object.copies > 0) {
            POKE(request->object.copies, 0);
            request->object.destroyer = completion->call.function;
            request->object.freed_at = completion->call.stack;
            leave_ring(request);
            completion->requests[end++] = request;
        }
    }
    lock_release(&table_lock);
    return end;
}
