/* Our own messages, on one private communicator. Ranks here are those of MPI_COMM_WORLD.
 *
 * Messages from one rank to another arrive in order, whatever their topics and sizes. Sending never
 * blocks. A rank runs handlers while it waits in our code, and now and then in other calls, but
 * never while it computes. So wait only for what a peer sends of its own accord, or with a
 * time limit. Use all this only inside a checked call that may communicate. */
#pragma once

#include "state/mpi_api.h"
#include "state/transport/framing.h"
#include "state/transport/lock.h"
#include "state/transport/peer.h"

enum topic {
    TOPIC_MAILBOX,
    TOPIC_EXCHANGE,
    TOPIC_SEND_SITE,
    TOPIC_SEND,
    TOPIC_SEND_WITH_PIGGYBACKS,
    TOPIC_SEND_WITHDRAWN,
    TOPIC_RMA,
    TOPIC_VERIFY,
    TOPIC_CROSSED_CALLS,
    /* Those from here on end no wait, so they do not disturb the proof of a deadlock. */
    TOPIC_FLUSH_REQUEST,
    TOPIC_SIMULATION,
    TOPIC_SNAPSHOT_REQUEST,
    TOPIC_SNAPSHOT,
    TOPIC_JOINT_RESULT,
    TOPIC_CYCLE_TOKEN,
    TOPIC_RACE_SEARCH,
    TOPIC_NAN,
    TOPIC_QUESTION,
    TOPIC_ANSWER,
    TOPIC_COUNT,
};

static inline bool topic_may_end_wait(enum topic topic)
{
    return topic < TOPIC_FLUSH_REQUEST;
}

/* `bytes` is aligned to 8, and valid until it returns. It may send, but must not wait. */
typedef void channel_handler(int sender, const void *bytes, size_t size);

/* Messages that arrive before their topic has a handler are kept for it. */
void channel_listen(enum topic topic, channel_handler *handler);

void channel_send(int rank, enum topic topic, const void *bytes, size_t size);
void channel_send_and_free(int rank, enum topic topic, struct byte_buffer *message);

/* Room for a message that leaves with the next one sent to `rank`, or when this rank has to wait.
 * Hold peers_lock until it is filled. */
void *channel_queue(int rank, enum topic topic, size_t size);
void channel_flush(int rank);
void channel_flush_all(void);

/* Runs the handlers for what has arrived. */
void channel_poll(void);
/* The same for at most one batch of messages; false if there was none. Hold peers_lock. */
bool channel_poll_once(void);

/* False while an MPI_Comm_idup is under way. Open MPI starts further collectives for it whenever it
 * makes progress, and hangs if they fall between the program's differently on each rank. So a call
 * that would make none must not poll then. */
bool channel_may_drive_progress(void);

/* The private communicator. Collectives and every tag but 0 are free for other uses. */
extern MPI_Comm channel_communicator;

/* Collective over the job. False if the library has no communicator to spare. Without
 * MPI_COMM_WORLD, it opens our own session. It may be called again after channel_close. */
bool channel_open(bool has_world);
extern bool channel_is_running;
static inline bool channel_is_open(void)
{
    return channel_is_running;
}
/* Until it is opened again, sends are dropped, and no handler runs. */
void channel_stop_sending(void);
/* Call once every rank has stopped sending and has had all its messages confirmed. `last_step`
 * runs after our last progress, with a communicator that is still valid. */
void channel_close(void (*last_step)(MPI_Comm communicator));

/* Asks every rank that was sent something to confirm that it has handled it. Topics that end no
 * wait count only once sending has stopped. True if all have confirmed; the others have
 * channel.is_confirming set in their struct peer. */
bool channel_confirm(void);

/* Grows with each message sent that may end a wait. */
extern uint64_t channel_activity;

enum { CHANNEL_BATCH_BYTES = 3968 }; /* below the libraries' eager limits */

/* channel_flush and channel_queue, for the hot path. Hold peers_lock. */
void channel_flush_to(struct peer *peer);

static ALWAYS_INLINE void *channel_queue_to(struct peer *peer, enum topic topic, size_t size)
{
    struct byte_buffer *outbox = &peer->channel.outbox;
    size_t end = outbox->size + chunk_length(size);
    if (UNLIKELY(end > CHANNEL_BATCH_BYTES || end > outbox->capacity || size % 8 != 0 ||
                 !peer->channel.is_listed || !peer->channel.needs_confirmation))
        return channel_queue(peer->rank, topic, size);
    struct chunk *chunk = peer->channel.latest = (struct chunk *)(outbox->bytes + outbox->size);
    *chunk = (struct chunk){(uint32_t)size, topic};
    outbox->size = end;
    channel_activity += topic_may_end_wait(topic);
    return chunk->bytes;
}

/* The last message for `peer`, if it has that topic, has not left, and can grow by `size` bytes. */
static inline const void *channel_growable(const struct peer *peer, enum topic topic, size_t size)
{
    const struct byte_buffer *outbox = &peer->channel.outbox;
    const struct chunk *latest = peer->channel.latest;
    return latest && latest->tag == topic && outbox->size + size <= CHANNEL_BATCH_BYTES &&
                   outbox->size + size <= outbox->capacity
               ? latest->bytes
               : NULL;
}

/* Room for those bytes. Their number and the message's size are multiples of 8. */
static inline void *channel_grow(struct peer *peer, enum topic topic, size_t size)
{
    struct byte_buffer *outbox = &peer->channel.outbox;
    void *room = outbox->bytes + outbox->size;
    outbox->size += size;
    peer->channel.latest->size += (uint32_t)size;
    channel_activity += topic_may_end_wait(topic);
    return room;
}
