#include "state/messages/postings.h"

#include "state/transport/byte_buffer.h"

/* A message that this many later ones have overtaken must not keep them all in the table. */
enum { MAX_OVERTAKEN = 2048, FIRST_CAPACITY = 8 };

void postings_trim(struct postings *postings, uint64_t simulated, bool is_final)
{
    uint64_t message = postings->dropped + 1;
    for (; message <= postings->count; message++) {
        uint64_t slot = *postings_slot(postings, message);
        if (slot > simulated && !(postings_arrival(slot) &&
                                  (is_final || message + MAX_OVERTAKEN < postings->latest_paired)))
            break;
    }
    postings->dropped = message - 1;
}

NOINLINE void postings_make_room(struct postings *postings, uint64_t simulated)
{
    postings_trim(postings, simulated, false);
    if (postings->count - postings->dropped < postings->capacity)
        return;
    struct postings old = *postings;
    postings->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    postings->slots = peers_allocate(postings->capacity * sizeof *postings->slots);
    for (uint64_t message = old.dropped + 1; message <= old.count; message++)
        *postings_slot(postings, message) = *postings_slot(&old, message);
    free(old.slots);
}

void postings_set_late(struct postings *postings, uint64_t message, uint64_t position,
                       uint64_t simulated)
{
    if (position <= simulated)
        return;
    if (!postings_has_late(postings, simulated) || message < postings->lowest_late)
        postings->lowest_late = message;
    if (position > postings->latest_late_posting)
        postings->latest_late_posting = position;
}
