/* A wait for the whole journal looks at each request until it is complete, and takes all its steps
 * before the real wait, which can then neither block nor fail. If anything is unusual or slow, the
 * journal is settled instead, and the general flow goes on from where this one has got to. */
#include "interpose/flows/journaled.h"

#include "base/clear.h"
#include "checks/memory/memory.h"
#include "interpose/flows/buffers.h"
#include "interpose/flows/call.h"
#include "interpose/messages/match.h"
#include "interpose/objects/quarantine.h"
#include "state/abi/abi.h"

/* After the first, a rank also serves the others; after the second, its wait needs records. */
static const double BRIEF_TIME = 20e-6, TIME_LIMIT = 100e-6;

static _Thread_local struct ended_requests ended;

static inline bool may_use_journal(const struct call *call)
{
    return LIKELY(PEEK(thread_count) == 1 && !call->outer && !call_is_suspect(call) &&
                  !lifecycle.is_under_valgrind);
}

ALWAYS_INLINE bool journaled_start(struct transfer *transfer, enum access access)
{
    struct call *call = &transfer->call;
    struct journal_entry *entry = may_use_journal(call) ? journal_prepare(transfer, access) : NULL;
    if (UNLIKELY(!entry))
        return false;
    buffers_note_pending(call, &entry->note, access, &entry->pending_buffers);
    journal_commit();
    if (call->match) {
        if (access == ACCESS_WRITE)
            transfer_set_handle(call->match, entry->handle);
        match_return_lock(call->match);
        call->match = NULL;
    }
    return true;
}

/* `*started_at` is 0 until the wait first comes here. */
static NOINLINE bool peek_again(MPI_Request handle, MPI_Status *status, double *started_at)
{
    for (;;) {
        for (int left = WAIT_BRIEF_ATTEMPTS; left > 0 && journal_is_held; left--)
            if (peers_peek(handle, status))
                return true;
        double now = seconds_now();
        *started_at = *started_at ? *started_at : now;
        if (!journal_is_held || now - *started_at > TIME_LIMIT)
            return false;
        if (now - *started_at > BRIEF_TIME && channel_is_open())
            wait_serve_now();
    }
}

/* Whether it is complete, and its message fits. */
static inline bool has_succeeded(const struct journal_entry *entry, MPI_Status *status,
                                 double *started_at)
{
    return (peers_peek(entry->handle, status) || peek_again(entry->handle, status, started_at)) &&
           journal_is_held && status->MPI_ERROR == MPI_SUCCESS &&
           (entry->note.access == ACCESS_READ ||
            abi_status_bytes(status) <= region_bytes(entry->note.region));
}

/* `origin` is filled in only as far as the history reads it. */
static ALWAYS_INLINE void add_steps(const struct journal_entry *entry, struct transfer *origin)
{
    origin->call.function = entry->note.function;
    origin->call.stack = entry->note.stack;
    origin->send_mode = entry->send_mode;
    origin->send_tag = entry->tag;
    match_add_steps(entry->match, &origin->call, false);
}

static bool add_steps_of_shared(struct journal_entries entries, struct transfer *origin)
{
    for (const struct journal_entry *entry = entries.first; entry < entries.end; entry++) {
        if (!abi_request_is_shared(entry->handle) || !entry->match)
            continue;
        if (UNLIKELY(entry->match->receive))
            return false;
        add_steps(entry, origin);
    }
    return true;
}

static bool all_succeed(struct journal_entries entries)
{
    struct transfer origin;
    double started_at = 0;
    if (channel_is_open()) {
        clear_unrolled(&origin.call, sizeof origin.call);
        wait_serve_in_passing(false);
        if (piggybacks_enabled || !journal_is_held || !add_steps_of_shared(entries, &origin))
            return false;
    }
    for (const struct journal_entry *entry = entries.first; entry < entries.end; entry++) {
        struct match *match = entry->match;
        MPI_Status status;
        if (abi_request_is_shared(entry->handle))
            continue;
        if (UNLIKELY(!has_succeeded(entry, &status, &started_at)))
            return false;
        if (!match)
            continue;
        match->is_complete = true;
        match_resolve(match, &status, MPI_SUCCESS);
        add_steps(entry, &origin);
        if (UNLIKELY(!journal_is_held || match_needs_more(match)))
            return false;
    }
    return journal_is_held;
}

/* Before the library may write into a frame that has returned. */
static bool check_frames(struct call *call, struct journal_entries entries)
{
    if (pending_any_on_stack())
        for (struct journal_entry *entry = entries.first; entry < entries.end; entry++)
            memory_before_completion(call, entry->pending_buffers);
    return journal_is_held;
}

static void finish_all(struct call *call, struct journal_entries entries)
{
    buffers_end_noted();
    for (struct journal_entry *entry = entries.first; entry < entries.end; entry++) {
        struct pending_buffer *pending = entry->pending_buffers ?: entry->note.record;
        if (UNLIKELY(pending))
            buffers_end_pending(call, &pending, RECEIVED_EVERYTHING);
        if (entry->match)
            match_recycle(entry->match);
        /* A leak checker would take these for pointers to the program's blocks. */
        entry->note.region.address = NULL;
        entry->note.checksum = 0;
    }
}

bool journaled_complete(struct completion *completion)
{
    struct call *call = &completion->call;
    struct journal_entries entries;
    if (completion->kind != COMPLETION_WAIT || completion->scope > SCOPE_ALL ||
        !may_use_journal(call)) {
        journal_settle_entries();
        return false;
    }
    call_stack(call);
    peers_lock();
    bool is_over = journal_hold(completion, &entries) && check_frames(call, entries) &&
                   all_succeed(entries) && journal_end(call, &ended);
    if (LIKELY(is_over)) {
        memset(completion->requests, 0, completion->count * sizeof(struct request *));
        finish_all(call, entries);
    } else {
        journal_settle_entries();
    }
    peers_unlock();
    return is_over;
}

void journaled_after_completion(void)
{
    if (ended.unshared > 0)
        quarantine_after_requests(&ended);
    ended.unshared = 0;
}
