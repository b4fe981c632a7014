/* Makes the records of requests, and files them under their handles. */
#include "state/objects/request.h"

#include "base/clear.h"
#include "base/options.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/objects/registry.h"
#include "state/objects/request_descriptor.h"
#include "state/objects/request_ring.h"
#include "state/thread.h"

static _Atomic(struct request *) undone_shared;

static void list_undone(struct request *request)
{
    request->object.pins++;
    request->was_listed_undone = true;
    request->next_undone = PEEK(undone_shared);
    POKE(undone_shared, request);
}

/* If the library returns a value again while no call is completing its request, it must be the
 * value of all operations that are complete at once. */
static bool proves_shared(struct request *oldest)
{
    if (!oldest || oldest->is_persistent || (!oldest->is_shared && request_is_claimed(oldest)))
        return false;
    if (!oldest->is_shared && !oldest->is_done)
        list_undone(oldest);
    oldest->is_shared = true;
    return true;
}

/* Drops the record of a freed request, if `found` is one. */
static struct request *keep_if_live(struct request *found)
{
    if (!found || PEEK(found->object.copies) > 0)
        return found;
    table_remove(&found->object);
    return NULL;
}

static void enter(struct request *request, struct request *oldest)
{
    if (oldest)
        ring_join(request, oldest);
    else
        table_insert(&request->object);
}

/* Fills in all but the descriptor. The libraries keep reusing a few values, so the record of the
 * value's last request usually serves again, and stays where it is in the table. */
static ALWAYS_INLINE struct request *create(struct call *call, bool is_persistent,
                                            bool needs_descriptor)
{
    MPI_Request handle = *call->request_handle;
    struct request *request = ring_find(handle), *oldest = NULL;
    bool is_reused = request && request->object.is_disposed;
    if (!is_reused) {
        oldest = keep_if_live(request);
        request = (struct request *)table_allocate(OBJECT_REQUEST, sizeof *request);
        if (UNLIKELY(!request))
            return NULL;
    }
    if (needs_descriptor && UNLIKELY(!request->descriptor) &&
        !(request->descriptor = malloc(sizeof *request->descriptor)))
        return NULL;
    struct object *next_in_bucket = request->object.next_in_bucket;
    clear_unrolled(request, offsetof(struct request, plain_access));
    request->object.next_in_bucket = next_in_bucket;
    request->object.is_in_table = is_reused;
    request->object.value = HANDLE_VALUE(handle);
    request->object.kind = OBJECT_REQUEST;
    POKE(request->object.copies, 1);
    request->object.pins = 1;
    request->object.creator = call->function;
    request->object.created_at = request->started_at = call->stack;
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    request->is_shared = !is_persistent && (abi_request_is_shared(handle) || proves_shared(oldest));
    const void *in_fortran = bindings_fortran_requests(call);
    request->home = in_fortran ?: call->request_handle;
    request->is_home_in_fortran = in_fortran;
    request->older = request;
    POKE(request->newer, request);
    if (!is_reused)
        enter(request, oldest);
    return request;
}

struct request *request_create(struct call *call)
{
    call_stack(call);
    lock_acquire(&table_lock);
    struct request *request = create(call, call->function->flags & FUNCTION_PERSISTENT, true);
    if (LIKELY(request))
        request_descriptor_copy(request, call);
    lock_release(&table_lock);
    if (UNLIKELY(!request))
        registry_note_out_of_memory();
    return request;
}

static ALWAYS_INLINE struct request *create_plain(struct transfer *transfer, enum access access)
{
    bool needs_descriptor = options.level == LEVEL_FULL || transfer->call.has_error;
    call_stack(&transfer->call);
    lock_acquire(&table_lock);
    struct request *request = create(&transfer->call, false, needs_descriptor);
    if (LIKELY(request)) {
        request->is_plain = true;
        request->sends = access == ACCESS_READ;
        request->only_receives = access == ACCESS_WRITE;
        request->peer = access == ACCESS_READ ? transfer->destination : transfer->source;
        request->tag = access == ACCESS_READ ? transfer->send_tag : transfer->receive_tag;
        request->comm = transfer->comm;
        if (needs_descriptor)
            request_descriptor_copy_plain(request, transfer, access);
        if (request->is_shared && PEEK(thread_count) == 1)
            list_undone(request);
    }
    lock_release(&table_lock);
    if (UNLIKELY(!request))
        registry_note_out_of_memory();
    return request;
}

ALWAYS_INLINE struct request *request_create_plain_send(struct transfer *transfer)
{
    return create_plain(transfer, ACCESS_READ);
}

ALWAYS_INLINE struct request *request_create_plain_receive(struct transfer *transfer)
{
    return create_plain(transfer, ACCESS_WRITE);
}

void request_rename(struct request *request, MPI_Request handle)
{
    lock_acquire(&table_lock);
    ring_leave(request);
    if (request->object.is_in_table)
        table_remove(&request->object);
    request->object.value = HANDLE_VALUE(handle);
    enter(request, keep_if_live(ring_find(handle)));
    lock_release(&table_lock);
}

void request_list_undone_shared(struct request *request)
{
    lock_acquire(&table_lock);
    list_undone(request);
    lock_release(&table_lock);
}

bool requests_have_undone_shared(void)
{
    return PEEK(undone_shared);
}

struct request *requests_take_undone_shared(void)
{
    lock_acquire(&table_lock);
    struct request *list = PEEK(undone_shared);
    POKE(undone_shared, NULL);
    lock_release(&table_lock);
    return list;
}

struct request *requests_unpin_undone(struct request *list)
{
    lock_acquire(&table_lock);
    for (; list && list->object.pins > 1; list = list->next_undone)
        list->object.pins--;
    lock_release(&table_lock);
    return list;
}
