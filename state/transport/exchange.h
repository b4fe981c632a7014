/* An all-reduce of our own bytes among a group, in log(size) rounds. */
#pragma once

#include "state/transport/byte_buffer.h"
#include "state/transport/wait.h"

/* Must be associative. `into` and `bytes` may stand for either of two runs of members. */
typedef void exchange_merge(struct byte_buffer *into, const void *bytes, size_t size);

/* Collective. `value` holds this rank's part, and then the merged whole; a NULL `merge` joins the
 * parts in no set order. `key` must be the same on all members and differ from that of any other
 * exchange under way: peers_key(group->id, ...). */
void exchange_run(struct call *call, struct peer_group *group, uint64_t key,
                  struct byte_buffer *value, exchange_merge *merge);

/* The same in the background: it advances whenever members serve their channels. */
struct exchange {
    struct peer_group *group;
    uint64_t key;
    struct byte_buffer value;
    exchange_merge *merge;
    void (*on_done)(struct exchange *exchange); /* may be NULL; may restart or free it */
    struct call
        *blocked_call; /* that synchronises the members through it, for the history; or NULL */

    bool is_done, has_sent_all;
    int step;
    int awaited; /* the world rank whose part comes next */
    struct exchange *prev, *next;
};

/* Hold peers_lock. The struct must stay until it is done. */
void exchange_start(struct exchange *exchange);
/* Sends this member's part to all its partners at once, so that nobody waits for it to serve its
 * channel. Every member gets that part, but may then miss others, and may get it more than once. */
void exchange_start_unattended(struct exchange *exchange);

/* Waits for an exchange that was started. `what` is as in needs_add_rank. */
void exchange_await(struct call *call, struct exchange *exchange, const char *what);
void exchange_list_wait_edges(const struct exchange *exchange, struct wait_edges *wait_edges,
                              const char *what);

void exchange_listen(void);
