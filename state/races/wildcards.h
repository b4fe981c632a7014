/* This rank's latest receives and probes that could have gone another way, in the order of posting
 * and numbered from 1. A receive from a named rank is never one of them, even with MPI_ANY_TAG: it
 * gets that rank's oldest message. Hold peers_lock. */
#pragma once

#include "state/messages/pairing.h"
#include "state/races/receive_site.h"

enum { WILDCARDS_KEPT = 4096, RECENT_TAGS = 8 };

enum wildcard_state {
    WILDCARD_PENDING,
    WILDCARD_MATCHED, /* `sender` and `sent_tag` are set */
    WILDCARD_PAIRED,  /* and so are the fields after them */
    WILDCARD_FAILED,  /* a probe that found nothing, or a receive that was cancelled */
};

struct wildcard {
    struct receive_site *site;
    uint64_t context;
    int source, tag;  /* as posted, but with a world rank */
    int64_t capacity; /* in bytes */
    /* Neighbours on one communicator that differ in nothing that a verdict goes by form a series.
     * This is the number of the last one before its own series, or 0. */
    uint64_t earlier;
    uint64_t stamp; /* of the pairing, when it was posted */
    /* Positions in the history. From the second on, this rank knows that its outcome is settled. */
    uint64_t posted_at, settled_at;
    uint64_t phase, barrier; /* see struct collective_log */
    uint64_t replay_step;
    uint32_t round; /* of its site */
    uint8_t state;  /* enum wildcard_state */
    bool is_probe, is_sized_by_probe;
    bool precedes_named; /* a named receive was posted after it, at the same position */
    bool was_overtaken;  /* a later receive has completed that it would otherwise have preceded */

    int sender, sent_tag;
    int send_site; /* an index into those of its `site`, or -1 */
    uint64_t message, sent_at;
};

/* What is kept for a peer that has been probed, or received from while there were wildcards. */
struct watched_sender {
    struct {
        bool is_open; /* no receive has taken its message yet */
        uint64_t context;
        int tag;
        int64_t bytes;
        uint64_t position, wildcard; /* of its step; and its number, or 0 */
    } probe;
    /* For its latest envelopes: how many wildcards there were when the receive of the latest such
     * message was posted. That message stood in the way of later ones, for all of those. */
    struct taken_envelope {
        uint64_t context, message, wildcard_count;
        uint64_t previous_count; /* the same for the message before */
        int tag;
    } taken[RECENT_TAGS];
    uint64_t wildcard_count_of_others;
};

extern uint64_t wildcard_count;
extern struct wildcard *wildcard_ring;

/* NULL for 0, and for one that is no longer kept. */
static inline struct wildcard *wildcard_numbered(uint64_t number)
{
    return number && wildcard_count - number < WILDCARDS_KEPT
               ? &wildcard_ring[number % WILDCARDS_KEPT]
               : NULL;
}

static inline bool wildcard_fits(const struct wildcard *wildcard, uint64_t context, int sender,
                                 int tag)
{
    return wildcard->context == context && (wildcard->tag == tag || wildcard->tag == MPI_ANY_TAG) &&
           (wildcard->source == MPI_ANY_SOURCE || wildcard->source == sender);
}

struct watched_sender *watched_sender_of(struct peer *peer);

/* For a receive with a wildcard, or from a peer that needs attention. May set is_watched. */
void wildcards_note_posting(struct posted_receive *receive, struct transfer *transfer);
/* For a watched one: its source and tag are known; or it took nothing; or it has completed while
 * an earlier one that fits its message seems to be pending. */
void wildcards_note_match(struct posted_receive *receive);
void wildcards_note_cancel(const struct posted_receive *receive);
void wildcards_note_overtaking(const struct posted_receive *receive);

/* For each probe that takes no message. `found` is its status, or NULL if it has failed. `stamp`
 * is the pairing's latest. */
void wildcards_note_probe(struct transfer *probe, struct peer_group *group, const MPI_Status *found,
                          uint64_t stamp);
