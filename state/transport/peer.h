/* What is kept for each rank that this one has dealt with. Hold peers_lock. */
#pragma once

#include "base/macros.h"
#include "state/mpi_api.h"
#include "state/transport/byte_buffer.h"

struct peer {
    int rank; /* in MPI_COMM_WORLD */
    struct peer *next;
    bool owes_answer; /* to our question whether it is blocked */

    struct {
        struct byte_buffer outbox;
        struct byte_buffer incomplete; /* the start of a message that spans several batches */
        bool is_listed;                /* among those with something in the outbox */
        struct peer *next_listed;
        bool was_sent_to, needs_confirmation, is_confirming;
        MPI_Request confirmation;
    } channel;

    /* The program's messages, numbered from 1 in each direction. */
    struct {
        uint64_t sent_count, arrived_count;
        struct arrival *arrivals;        /* not yet paired with a receive, oldest first */
        struct posted_receive *receives; /* not yet paired with an arrival, oldest first */
        unsigned receive_count;
        struct byte_buffer sites; /* of struct sender_site *: its places that send to us */
        struct announced_site *latest_site; /* of ours, that sent to it */
        uint16_t next_site_number;
        bool was_probed; /* so the next receive from it was chosen by timing */
        bool sends_ready;
    } ledger;

    struct {
        uint64_t position; /* that it is known to have reached */
        /* It has posted receives for our messages below the one, and for the other. */
        uint64_t received_below, received_too;
        uint64_t awaited_position, awaited_message; /* what it has asked us to tell; or 0 */
        uint64_t first_unlisted; /* of its messages, while our backlog is being packed */
        bool owes_backlog;
        bool is_listed;
        struct peer *next_listed;
    } replay;
};

extern struct peer **peer_table;

void peer_table_create(int world_size);
struct peer *peer_create(int rank);
struct peer *peer_first(void);
unsigned peer_count(void);

static inline struct peer *peer_of(int rank)
{
    return LIKELY(peer_table[rank]) ? peer_table[rank] : peer_create(rank);
}
