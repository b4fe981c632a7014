/* An all-reduce of our own bytes among a group, in log(size) rounds. It runs in the background, and
 * advances whenever the members poll the channel. For the blocking form, see checks/wait.h. */
#pragma once

#include "state/call.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"

/* Must be associative. `into` and `bytes` may each stand for a run of members. */
typedef void exchange_merge(struct byte_buffer *into, const void *bytes, size_t size);
/* Adds up one uint64_t. */
exchange_merge exchange_merge_sums;

struct exchange {
    struct peer_group *group;
    uint64_t key;             /* the same on all members, and no other exchange under way has it */
    struct byte_buffer value; /* this member's part; in the end, the merged whole */
    exchange_merge *merge;    /* NULL concatenates the parts, in no set order */
    size_t commuting_size;    /* two parts of just this size merge alike in either order; or 0 */
    void (*on_done)(struct exchange *exchange); /* may be NULL; may restart or free it */
    struct call
        *blocked_call; /* the program's, if it waits for this; it gets steps in the history */
    /* For a member that cannot poll for a while: nobody then waits for it to pass parts on. Every
     * member still gets its part, but may get that more than once, and may miss others. */
    bool sends_all_at_once;
    bool has_sent_ahead; /* by exchange_send_ahead, with the same value */

    bool is_done;
    int step, partner; /* the member whose part comes next */
    int awaited;       /* its world rank */
    struct exchange *prev, *next;
};

/* Hold peers_lock. The struct must stay until it is done. */
void exchange_start(struct exchange *exchange);
/* Sends the first message of an exchange that is to be started soon. False if this member has to
 * receive first. */
bool exchange_send_ahead(const struct peer_group *group, uint64_t key, const void *value,
                         size_t size);

channel_handler exchange_on_part;
