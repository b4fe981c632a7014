/* How the wildcards of a call site fall into rounds. A round is a series of them with nothing sent
 * in between, or that are pending together, or that fill an array. If every round has one message
 * from each sender, the program expects the rounds not to mix. Hold peers_lock. */
#pragma once

#include "state/transport/channel.h"

enum { SENDER_BITS = 512 };

/* Ranks that are SENDER_BITS apart count as one. */
struct senders {
    uint64_t bits[SENDER_BITS / 64];
};

struct rounds {
    uint64_t count, length, first_length;
    uint64_t matched_at; /* channel_activity at the latest match */
    uint64_t pending_count;
    bool has_overlap, are_uneven;
    bool is_pool; /* the receives are completed as they come, so only a send ends a round */
    uint64_t tagged_round; /* the latest round with a match, whose tag is `tag` */
    int tag;
    bool mix_tags; /* some round has had several tags */
    struct senders senders;
    uint64_t sender_sum; /* of a hash of each message's sender */
};

static inline void senders_add(struct senders *senders, int rank)
{
    unsigned bit = (unsigned)rank % SENDER_BITS;
    senders->bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

unsigned senders_count(const struct senders *senders);
bool senders_overlap(const struct senders *a, const struct senders *b);

/* Whether a wildcard that came now would begin a round. */
static inline bool rounds_are_between(const struct rounds *rounds)
{
    return rounds->pending_count == 0 &&
           (rounds->matched_at != channel_activity || (rounds->has_overlap && !rounds->is_pool) ||
            rounds->count == 0);
}

/* `starts_array` says that its buffer is the first of several again. */
void rounds_note_posting(struct rounds *rounds, bool starts_array);
void rounds_note_tag(struct rounds *rounds, int tag);
void rounds_note_sender(struct rounds *rounds, int rank);

static inline void rounds_note_outcome(struct rounds *rounds)
{
    rounds->pending_count--;
    rounds->matched_at = channel_activity;
}

/* Whether each round of the two, which may be one, has as many messages as they have senders. */
bool rounds_are_regular(const struct rounds *a, const struct rounds *b, bool is_final);
