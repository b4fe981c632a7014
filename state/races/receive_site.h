/* What the receives and probes of one call stack have done in this run. From that, checks/races/
 * guesses whether a race is intended. Hold peers_lock. */
#pragma once

#include "base/hashing.h"
#include "state/messages/pairing.h"
#include "state/races/rounds.h"

enum { MAX_SEND_SITES = 16 };

struct receive_site {
    uint64_t key; /* a hash of the next two */
    const struct stack *stack;
    const struct function *function;
    const void *first_buffer, *last_buffer; /* the lowest and the highest address */
    bool has_any_source, has_any_tag;
    bool is_nonblocking, is_polled;
    bool ignores_status;

    bool takes_nothing;     /* MPI_Probe or MPI_Iprobe */
    bool leaves_messages;   /* it has found one message twice */
    bool precedes_wildcard; /* what it has found was then received from any source */

    /* The call sites whose messages it has taken, and how many of each. */
    struct sender_site *send_sites[MAX_SEND_SITES];
    uint64_t taken_counts[MAX_SEND_SITES];
    unsigned send_site_count;
    bool has_more_send_sites;
    int first_tag;
    int64_t first_bytes;
    bool has_several_tags, has_several_lengths;
    uint64_t taken_count;
    struct senders senders;

    /* How often the sender got a message back before the next wildcard had matched, and not. */
    uint64_t answered_count, unanswered_count;

    /* A probe that fails is repeated until it succeeds, or else the program goes on without. */
    uint64_t failed_at; /* 1 + channel_activity at the first of the latest failures; or 0 */
    bool has_waited, has_gone_on;
    bool spans_phases; /* it was pending across a collective, or another thread makes those */

    /* The first test or any-wait that completed one of its receives, or NULL. The numbers are
     * positions in the history. */
    const struct stack *tested_by;
    uint64_t first_posted_at, first_tested_at;

    /* Points to `own_rounds`, unless this site was first used right after another. Several lines
     * may make up one round, and then share the first one's. */
    struct rounds *rounds, own_rounds;
    uint64_t posted_count;

    UT_hash_handle hh;
};

extern struct receive_site *receive_sites; /* linked by hh.next */

struct receive_site *receive_site_of(const struct stack *stack, const struct function *function);

static inline void receive_site_note_buffer(struct receive_site *site, const void *buffer)
{
    if (!site->first_buffer || buffer < site->first_buffer)
        site->first_buffer = buffer;
    if (buffer > site->last_buffer)
        site->last_buffer = buffer;
}

/* A wildcard's life: a receive is posted or a probe succeeds, and then it matches or is cancelled.
 * Its message is known later. The last returns that message's place among `send_sites`, or -1.
 * `previous` is the site of the wildcard before it, if that had the same envelope; or NULL. */
void receive_site_note_posting(struct receive_site *site, const struct receive_site *previous,
                               const void *buffer);
void receive_site_note_match(struct receive_site *site, struct peer *sender, int tag);
void receive_site_note_cancel(struct receive_site *site);
int receive_site_note_message(struct receive_site *site, const struct arrival *arrival);
void receive_site_note_failed_probe(struct receive_site *site);
/* `call` is a test or an any-wait that has completed one of its receives. */
void receive_site_note_test(struct receive_site *site, struct call *call);

/* The same number on all ranks. Tail calls of two functions may have one stack. */
static inline uint64_t send_site_id(const struct sender_site *send_site)
{
    return *(const uint64_t *)send_site->stack.bytes + send_site->stack.tag;
}

/* Whether it takes what happens to be there, and not a set number of messages. */
static inline bool receive_site_is_opportunistic(const struct receive_site *site)
{
    return site->has_gone_on || site->failed_at || (site->is_polled && !site->has_waited);
}

/* Whether it answers each message before it takes the next, as the master of a task farm does. */
static inline bool receive_site_answers(const struct receive_site *site)
{
    return site->answered_count > site->unanswered_count;
}
