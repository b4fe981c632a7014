/* What is kept for each rank that this one has dealt with. Hold peers_lock. */
#pragma once

#include "state/messages/postings.h"
#include "state/mpi_api.h"
#include "state/transport/byte_buffer.h"

struct peer {
    int rank; /* in MPI_COMM_WORLD */
    struct peer *next;
    bool owes_answer; /* to our question whether it is blocked */

    struct {
        struct byte_buffer outbox;
        struct byte_buffer incomplete; /* the start of a message that spans several batches */
        struct chunk *latest;          /* the last message in the outbox, or NULL */
        bool is_listed;                /* among those with something in the outbox */
        struct peer *next_listed;
        bool was_sent_to, needs_confirmation, is_confirming;
        MPI_Request confirmation;
    } channel;

    /* The program's messages, numbered from 1 in each direction. */
    struct {
        uint64_t sent_count;
        struct postings postings;           /* its `count` is that of the records from this peer */
        struct arrival *arrivals;           /* not yet paired with a receive, oldest first */
        struct arrival *bookmark;           /* of those, where the latest search ended; or NULL */
        unsigned receive_count;             /* of those not yet paired with an arrival */
        VECTOR(struct sender_site *) sites; /* its call sites that send to us, by number */
        struct announced_site *latest_site; /* our call site that last sent to it */
        uint16_t next_site_number;
        bool was_probed;                /* so the next receive from it was chosen by timing */
        bool needs_attention;           /* its receives concern state/races/wildcards.h */
        struct watched_sender *watched; /* NULL until that needs it */
        bool sends_ready;               /* it has used a ready send */
    } messages;

    /* The answer of piggybacks_expected_from, and when it was worked out. */
    struct {
        uint64_t generation;
        bool are_expected;
    } piggybacks;

    /* The zero-buffer simulation. Positions are those of state/messages/history.h. */
    struct {
        uint64_t position; /* that it is known to have reached */
        /* It has posted receives for all our messages below the first number, and for the second.
         */
        uint64_t received_below, received_too;
        uint64_t awaited_position, awaited_message; /* what it has asked us to tell; or 0 */
        bool owes_snapshot;
        bool is_listed; /* among those that wait for us to tell them */
        struct peer *next_listed;
    } simulation;
};

extern struct peer **peer_table; /* by world rank; NULL until first used */
extern struct peer *peer_list;   /* the same peers, linked by `next` */
extern unsigned peer_count;
extern bool peers_are_watched; /* so all need attention */

struct peer *peer_create(int rank);

static inline struct peer *peer_of(int rank)
{
    return LIKELY(peer_table[rank]) ? peer_table[rank] : peer_create(rank);
}
