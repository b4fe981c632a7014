/* Decides which bytes a thread's few watchpoints are on. Each buffer has an endless sequence of
 * bytes to watch, and the slots go to those that come earliest in their sequences. So a loop's
 * buffers take turns, and each is watched at another place every time. */
#pragma once

#include "base/watchpoints.h"
#include "state/pending/pending_buffer.h"

enum { SITE_BITS = 13, BUFFER_BITS = 10 };

struct slots {
    unsigned count;
    uint64_t calls;         /* for which the thread was awake */
    uint64_t last_new_site; /* in those calls */
    struct watch watches[WATCHPOINTS_MAX];
    struct slot {
        struct buffer_history *history;
        uint32_t *site_bytes;
        unsigned place; /* in the order of claims: the highest gives way */
        uint64_t since;
        bool is_window;
    } slots[WATCHPOINTS_MAX];
    uintptr_t next_window;               /* the address from which to look for one */
    uint32_t site_bytes[1 << SITE_BITS]; /* that were watched; 0 until the site gets a slot */
    struct buffer_history {
        uint32_t key;
        uint32_t bytes_watched, passes_to_skip;
    } buffers[1 << BUFFER_BITS];
};

/* Which sites may have a slot. */
enum admission { ADMIT_NONE, ADMIT_UNSEEN_SITES, ADMIT_NEW_SITES, ADMIT_ALL };

/* True if it got a slot. With `is_one_byte`, only its first byte is a candidate. */
bool slots_offer_buffer(struct slots *slots, const struct pending_buffer *pending,
                        enum admission admission, bool is_one_byte);
/* Offers this rank's memory in one of the windows, another each time. */
void slots_offer_window(struct slots *slots, enum admission admission);

/* Frees the slots whose memory MPI has given back, and those that have had their turn. */
void slots_expire(struct slots *slots, enum admission admission);

bool slots_are_empty(const struct slots *slots);
