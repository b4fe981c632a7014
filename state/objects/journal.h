/* Most plain sends and receives are started in a row, and ended by one wait for all of them. Until
 * something asks for their records, they are only entries here. To settle the journal is to make
 * those records. Do that before looking up or making a request, and before freeing an object.
 *
 * Entries are added only while one thread has called MPI. Any thread may settle. */
#pragma once

#include "state/objects/request_claims.h"
#include "state/pending/note.h"

enum { JOURNAL_LENGTH = 1024 };

struct journal_entry {
    struct pending_note note; /* describes the call and its buffer, even if that is not noted */
    struct pending_buffer *pending_buffers; /* if it is not */
    struct match *match;
    const void *return_address;
    struct communicator *communicator;
    MPI_Datatype type_handle;
    MPI_Request handle;
    const void *home; /* these four are as in struct request */
    int peer, tag;
    bool is_home_in_fortran;
    uint8_t send_mode; /* enum send_mode */
};

/* The entries from `settled` up to `count` have no records. */
extern struct journal {
    atomic_uint settled, count;
    struct thread *thread;
    struct journal_entry entries[JOURNAL_LENGTH];
} journal;

void journal_settle_entries(void);

static inline bool journal_is_empty(void)
{
    return atomic_load_explicit(&journal.settled, memory_order_acquire) == PEEK(journal.count);
}

static inline void journal_settle(void)
{
    if (UNLIKELY(!journal_is_empty()))
        journal_settle_entries();
}

/* Describes a plain transfer that has succeeded. It counts from journal_commit on. */
struct journal_entry *journal_prepare(struct transfer *transfer, enum access access);

static inline void journal_commit(void)
{
    atomic_store_explicit(&journal.count, PEEK(journal.count) + 1, memory_order_release);
}

struct journal_entries {
    struct journal_entry *first, *end;
};

/* Keeps other threads from settling, until this one does or ends the entries. Returns whether the
 * wait names each entry, in order, and no other request. Take peers_lock first, if at all. */
bool journal_hold(const struct completion *wait, struct journal_entries *entries);
/* False once this thread has settled, which a callback may do in any call of the library. */
extern _Thread_local bool journal_is_held;

/* Notes in the records of the held entries' handles that the wait has completed them, and empties
 * the journal. The entries stay readable until the next is added. False if a handle has no record
 * to serve for that; the caller then settles. */
bool journal_end(const struct call *wait, struct ended_requests *ended);
