/* The program's nonblocking and persistent receives by their handles, and what each has got. */
#pragma once

#include "base/hashing.h"
#include "interpose/replay/library.h"
#include "interpose/replay/steps.h"

struct receive_arguments {
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    int source, tag;
    MPI_Comm comm;
};

struct receive {
    MPI_Request handle; /* the program's */
    MPI_Request active; /* what the library works on: that, or a stand-in; or the null handle */
    struct receive_arguments arguments;
    int peer_count;
    bool is_persistent;
    bool is_anchor;  /* `handle` is ours to free, since the program made no persistent request */
    bool is_pending; /* as far as we have seen */
    bool is_open, is_withheld, is_cancel_asked;
    uint64_t step, number; /* 0 if it is no wildcard; and if its call is blocking */
    int64_t cancel_site;
    const struct outcome *expected, *cancel;
    const struct outcome *forced; /* one of those two, while it has yet to come about */

    /* While a call has it, and may free it. */
    bool is_busy;
    int index;
    struct receive *next_in_call;

    struct receive *prev, *next; /* among the open ones, in the order of posting */
    UT_hash_handle hh;
};

/* A receive is open while it is pending and has a wildcard or a stand-in. If there is one, to block
 * in the library would keep us from seeing what it gets, or from giving it up. */
bool receives_are_open(void);
bool receives_are_forced(void);

/* A blocking receive or a probe has got this message, so those before it that fit have had theirs.
 */
void receives_note_later_match(MPI_Comm comm, const MPI_Status *status);

/* The rest needs this lock. It is held across calls of the library, but only nonblocking ones. */
void receives_lock(void);
void receives_unlock(void);

extern struct receive *open_receives;
extern atomic_uint receive_count, open_receive_count;

/* NULL also if it is busy: it may have been freed, and its value given to another request. */
struct receive *receive_find(MPI_Request handle);
/* False if memory has run out. */
bool receive_enter(struct receive *receive);
void receive_forget(struct receive *receive);

void receive_set_open(struct receive *receive, bool is_open);
void receive_set_forced(struct receive *receive, const struct outcome *outcome);
/* It is no longer pending, open or forced. */
void receive_close(struct receive *receive);

/* Notes how it has ended, unless the status is an inactive request's. Returns whether it has got a
 * message. The second asks the library first. */
bool receive_conclude(struct receive *receive, const MPI_Status *status);
void receive_peek(struct receive *receive);

/* Peeks at the open receives before `end`, which may be NULL, that fit this message. The job may
 * never complete them, and a replay that left them free could lose the message to them. */
void receives_peek_at_earlier(MPI_Comm comm, const MPI_Status *status, const struct receive *end);
