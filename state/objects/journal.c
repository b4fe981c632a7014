#include "state/objects/journal.h"

#include "base/clear.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/objects/request_ring.h"
#include "state/thread.h"

struct journal journal;
_Thread_local bool journal_is_held;

static struct lock lock = {.may_favour = true};

static void hold(void)
{
    if (!journal_is_held)
        lock_acquire(&lock);
    journal_is_held = true;
}

/* Only the thread that adds entries may start again from the first. */
static void empty_and_release(unsigned count)
{
    if (this_thread && PEEK(thread_count) == 1)
        POKE(journal.count, count = 0);
    atomic_store_explicit(&journal.settled, count, memory_order_release);
    journal_is_held = false;
    lock_release(&lock);
}

static ALWAYS_INLINE struct request *create_request(struct journal_entry *entry, enum access access)
{
    struct transfer transfer;
    struct call *call = &transfer.call;
    struct buffer *buffer = transfer_plain_buffer(&transfer, access);
    clear_unrolled(&transfer, sizeof transfer);
    call->function = entry->note.function;
    call->thread = journal.thread;
    call->return_address = entry->return_address;
    call->stack = entry->note.stack;
    call->communicator = entry->communicator;
    call->buffers[call->buffer_count++] = buffer;
    call->request_handle = &entry->handle;
    transfer.comm = (MPI_Comm)entry->communicator->object.value;
    transfer.is_plain = buffer->is_plain = true;
    transfer.send.block_count = transfer.receive.block_count = 1;
    buffer->address = entry->note.region.address;
    buffer->count = entry->note.region.count;
    buffer->type = entry->note.region.type;
    buffer->type_handle = entry->type_handle;
    buffer->access = access;
    if (access == ACCESS_READ) {
        transfer.send_mode = entry->send_mode;
        transfer.destination = entry->peer;
        transfer.send_tag = entry->tag;
        return request_create_plain_send(&transfer);
    }
    transfer.receive_mode = RECEIVE_POSTED;
    transfer.source = entry->peer;
    transfer.receive_tag = entry->tag;
    return request_create_plain_receive(&transfer);
}

static void settle(struct journal_entry *entry)
{
    struct pending_buffer *pending = entry->pending_buffers ?: entry->note.record;
    struct request *request = entry->note.access == ACCESS_READ
                                  ? create_request(entry, ACCESS_READ)
                                  : create_request(entry, ACCESS_WRITE);
    entry->note.region.address = NULL; /* a leak checker would take it for the program's pointer */
    if (UNLIKELY(!request)) {
        if (pending)
            pending_buffer_remove(pending);
        return;
    }
    request->home = entry->home;
    request->is_home_in_fortran = entry->is_home_in_fortran;
    request->pending_buffers = pending;
    request->match = entry->match;
    if (UNLIKELY(request->is_shared && !request->was_listed_undone))
        request_list_undone_shared(request);
}

NOINLINE void journal_settle_entries(void)
{
    hold();
    unsigned count = atomic_load_explicit(&journal.count, memory_order_acquire);
    pending_notes_record();
    for (unsigned index = PEEK(journal.settled); index < count; index++)
        settle(&journal.entries[index]);
    empty_and_release(count);
}

ALWAYS_INLINE struct journal_entry *journal_prepare(struct transfer *transfer, enum access access)
{
    struct call *call = &transfer->call;
    const struct buffer *buffer = transfer_plain_buffer(transfer, access);
    const void *in_fortran = bindings_fortran_requests(call);
    call_stack(call);
    unsigned count = PEEK(journal.count);
    if (UNLIKELY(count == JOURNAL_LENGTH)) {
        journal_settle_entries();
        /* That did not make room if a second thread has just begun to call MPI. */
        if ((count = PEEK(journal.count)) == JOURNAL_LENGTH)
            return NULL;
    }
    if (UNLIKELY(journal.thread != call->thread))
        journal.thread = call->thread;
    struct journal_entry *entry = &journal.entries[count];
    entry->note.region = (struct region){buffer->address, buffer->count, buffer->type};
    entry->note.function = call->function;
    entry->note.stack = call->stack;
    entry->note.access = access;
    entry->note.record = entry->pending_buffers = NULL;
    entry->match = call->match;
    entry->return_address = call->return_address;
    entry->communicator = call->communicator;
    entry->type_handle = buffer->type_handle;
    entry->handle = *call->request_handle;
    entry->home = in_fortran ?: call->request_handle;
    entry->is_home_in_fortran = in_fortran;
    entry->peer = access == ACCESS_READ ? transfer->destination : transfer->source;
    entry->tag = access == ACCESS_READ ? transfer->send_tag : transfer->receive_tag;
    if (access == ACCESS_READ)
        entry->send_mode = transfer->send_mode;
    return entry;
}

/* A record that is free, and has nothing left of another kind of request; or NULL. */
static inline struct request *find_spare(MPI_Request handle)
{
    struct request *request = ring_find(handle);
    return request && request->object.is_disposed && request->is_plain ? request : NULL;
}

/* If older requests have the same value, the wait may mean those. */
static NOINLINE bool is_only_in_journal(MPI_Request shared)
{
    lock_acquire(&table_lock);
    bool is_only = find_spare(shared);
    lock_release(&table_lock);
    return is_only && !requests_have_undone_shared();
}

bool journal_hold(const struct completion *wait, struct journal_entries *entries)
{
    hold();
    struct journal_entry *entry = entries->first = &journal.entries[PEEK(journal.settled)];
    const struct journal_entry *end = entries->end = &journal.entries[PEEK(journal.count)];
    MPI_Request shared = MPI_REQUEST_NULL;
    for (const MPI_Request *at = wait->handles, *last = at + wait->count; at < last; at++) {
        if (UNLIKELY(entry == end || *at != entry->handle)) {
            if (*at != MPI_REQUEST_NULL)
                return false;
            continue;
        }
        if (abi_request_is_shared(*at) && *at != shared && !is_only_in_journal(shared = *at))
            return false;
        entry++;
    }
    return entry == end;
}

static inline void note_end(struct request *request, const struct journal_entry *entry,
                            const struct call *wait)
{
    request->object.creator = entry->note.function;
    request->object.destroyer = wait->function;
    request->object.created_at = request->started_at = entry->note.stack;
    request->object.freed_at = wait->stack;
    request->sends = entry->note.access == ACCESS_READ;
    request->only_receives = entry->note.access != ACCESS_READ;
    request->home = entry->home;
    request->is_home_in_fortran = entry->is_home_in_fortran;
}

/* Of several requests with one value, the oldest leaves its record. */
bool journal_end(const struct call *wait, struct ended_requests *ended)
{
    unsigned count = PEEK(journal.count);
    const struct journal_entry *entry = &journal.entries[PEEK(journal.settled)];
    const struct journal_entry *end = &journal.entries[count];
    struct ended_requests counted = {.count = (int)(end - entry)};
    MPI_Request shared = MPI_REQUEST_NULL;
    lock_acquire(&table_lock);
    for (; entry < end; entry++) {
        if (entry->handle == shared)
            continue;
        struct request *request = find_spare(entry->handle);
        if (UNLIKELY(!request))
            break;
        note_end(request, entry, wait);
        if (request->is_shared) {
            shared = entry->handle;
        } else {
            counted.unshared++;
            counted.sends += request->sends;
        }
    }
    lock_release(&table_lock);
    if (UNLIKELY(entry < end))
        return false;
    counted.receives = counted.unshared - counted.sends;
    *ended = counted;
    empty_and_release(count);
    return true;
}
