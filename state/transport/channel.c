#include "state/transport/channel.h"

#include "state/abi/abi.h"
#include "state/objects/placeholder.h"
#include "state/transport/peer.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    CHANNEL_TAG = 0,
    BATCH_BYTES = 3968, /* below the libraries' eager limits */
    MAX_BATCHES_PER_POLL = 256,
    MAX_KEPT_OUTBOXES = 128,
};

/* What one rank sends to another is a stream of these, cut into batches anywhere. */
struct frame {
    uint32_t size, topic;
    char bytes[]; /* padded to 8 */
};

struct batch_in_flight {
    MPI_Request request;
    struct byte_buffer bytes;
    struct batch_in_flight *prev, *next;
};

/* Precedes a frame that came before its topic had a handler. */
struct early_frame {
    int64_t sender;
};

bool channel_is_running;

static MPI_Comm communicator;
static bool is_silent, is_polling, is_inbox_posted;
static channel_handler *handlers[TOPIC_COUNT];
static struct byte_buffer early_frames[TOPIC_COUNT];
static struct peer *listed_peers;
static struct batch_in_flight *in_flight;
static uint64_t activity;
static MPI_Request inbox_request;
static uint64_t inbox[BATCH_BYTES / sizeof(uint64_t)];

static size_t frame_bytes(size_t size)
{
    return sizeof(struct frame) + ((size + 7) & ~(size_t)7);
}

static bool is_complete(MPI_Request *request)
{
    int flag = 0;
    PMPI_Test(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

/* MPI_Comm_dup would use up some of Open MPI's tags for collectives on the world, and move the
 * program's own onto those that its MPI_Dist_graph_create also uses, where they can hang. */
static bool copy_world(void)
{
    MPI_Group everyone;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    int result = PMPI_Comm_create_group(MPI_COMM_WORLD, everyone, CHANNEL_TAG, &communicator);
    PMPI_Group_free(&everyone);
    return result == MPI_SUCCESS;
}

bool channel_open(void)
{
    int size;
    if (!copy_world())
        return false;
    PMPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
    PMPI_Comm_size(communicator, &size);
    peer_table_create(size);
    return channel_is_running = true;
}

MPI_Comm channel_communicator(void)
{
    return communicator;
}

uint64_t channel_activity(void)
{
    return activity;
}

bool channel_may_drive_progress(void)
{
    return placeholder_pending_duplications == 0;
}

static void retire(struct batch_in_flight *batch)
{
    DL_DELETE(in_flight, batch);
    byte_buffer_free(&batch->bytes);
    free(batch);
}

/* A batch for a rank that computes may stay for long, so it goes to the back of the queue. */
static void retire_delivered(void)
{
    while (in_flight && is_complete(&in_flight->request))
        retire(in_flight);
    struct batch_in_flight *slow = in_flight;
    if (slow && slow->next) {
        DL_DELETE(in_flight, slow);
        DL_APPEND(in_flight, slow);
    }
}

/* Leaves `bytes` empty, and takes its memory if the library still needs that. */
static void send_batch(int rank, struct byte_buffer *bytes)
{
    MPI_Request request;
    PMPI_Isend(bytes->bytes, (int)bytes->size, MPI_BYTE, rank, CHANNEL_TAG, communicator, &request);
    bytes->size = 0;
    if (abi_request_is_shared(request) || (channel_may_drive_progress() && is_complete(&request)))
        return;
    struct batch_in_flight *batch = peers_allocate(sizeof *batch);
    batch->request = request;
    byte_buffer_swap(&batch->bytes, bytes);
    DL_APPEND(in_flight, batch);
}

static void send_in_pieces(int rank, struct byte_buffer *bytes)
{
    struct byte_buffer piece = {0};
    for (size_t offset = 0; offset < bytes->size; offset += BATCH_BYTES) {
        size_t left = bytes->size - offset;
        byte_buffer_append(&piece, bytes->bytes + offset, left < BATCH_BYTES ? left : BATCH_BYTES);
        send_batch(rank, &piece);
    }
    byte_buffer_free(&piece);
    byte_buffer_free(bytes);
}

static void flush(struct peer *peer)
{
    struct byte_buffer *outbox = &peer->channel.outbox;
    if (outbox->size == 0 || is_silent) {
        outbox->size = 0;
        return;
    }
    peer->channel.was_sent_to = true;
    if (outbox->size <= BATCH_BYTES)
        send_batch(peer->rank, outbox);
    else
        send_in_pieces(peer->rank, outbox);
    if (peer_count() > MAX_KEPT_OUTBOXES)
        byte_buffer_free(outbox);
}

void *channel_queue(int rank, enum topic topic, size_t size)
{
    struct peer *peer = peer_of(rank);
    size_t bytes = frame_bytes(size);
    if (UNLIKELY(peer->channel.outbox.size + bytes > BATCH_BYTES))
        flush(peer);
    if (UNLIKELY(!peer->channel.is_listed)) {
        peer->channel.is_listed = true;
        LL_PREPEND2(listed_peers, peer, channel.next_listed);
    }
    if (topic < TOPIC_FLUSH_REQUEST) {
        peer->channel.needs_confirmation = true;
        activity++;
    }
    struct frame *frame = byte_buffer_extend(&peer->channel.outbox, bytes);
    memset((char *)frame + bytes - 8, 0, 8);
    *frame = (struct frame){(uint32_t)size, topic};
    return frame->bytes;
}

void channel_flush(int rank)
{
    peers_lock();
    flush(peer_of(rank));
    peers_unlock();
}

void channel_flush_all(void)
{
    peers_lock();
    while (listed_peers) {
        struct peer *peer = listed_peers;
        listed_peers = peer->channel.next_listed;
        peer->channel.is_listed = false;
        flush(peer);
    }
    peers_unlock();
}

void channel_send(int rank, enum topic topic, const void *bytes, size_t size)
{
    peers_lock();
    void *room = channel_queue(rank, topic, size);
    if (size)
        memcpy(room, bytes, size);
    flush(peer_of(rank));
    peers_unlock();
}

/* Returns the bytes taken up by the whole frames that it handled. */
static size_t handle_frames(int sender, const char *bytes, size_t size)
{
    size_t used = 0;
    while (used < size) {
        const struct frame *frame = (const void *)(bytes + used);
        size_t length = frame_bytes(frame->size);
        if (length > size - used)
            break;
        if (LIKELY(handlers[frame->topic])) {
            handlers[frame->topic](sender, frame->bytes, frame->size);
        } else {
            struct byte_buffer *kept = &early_frames[frame->topic];
            byte_buffer_append(kept, &(struct early_frame){sender}, sizeof(struct early_frame));
            byte_buffer_append(kept, frame, length);
        }
        used += length;
    }
    return used;
}

static void handle_batch(int sender, const char *bytes, size_t size)
{
    struct byte_buffer *incomplete = &peer_of(sender)->channel.incomplete;
    if (LIKELY(incomplete->size == 0)) {
        size_t used = handle_frames(sender, bytes, size);
        byte_buffer_append(incomplete, bytes + used, size - used);
        return;
    }
    byte_buffer_append(incomplete, bytes, size);
    size_t used = handle_frames(sender, incomplete->bytes, incomplete->size);
    if (used == 0)
        return;
    struct byte_buffer rest = {0};
    byte_buffer_append(&rest, incomplete->bytes + used, incomplete->size - used);
    byte_buffer_free(incomplete);
    *incomplete = rest;
}

void channel_listen(enum topic topic, channel_handler *handler)
{
    peers_lock();
    handlers[topic] = handler;
    struct byte_buffer *kept = &early_frames[topic];
    for (size_t offset = 0; offset < kept->size;) {
        const struct early_frame *early = (const void *)(kept->bytes + offset);
        const struct frame *frame = (const void *)(early + 1);
        handler((int)early->sender, frame->bytes, frame->size);
        offset += sizeof *early + frame_bytes(frame->size);
    }
    byte_buffer_free(kept);
    peers_unlock();
}

/* The inbox is posted again only by the next look, when there is usually time to spare. */
bool channel_poll_once(void)
{
    if (is_polling || !channel_is_open())
        return false;
    MPI_Status status;
    int has_arrived = 0;
    is_polling = true;
    if (!is_inbox_posted)
        PMPI_Irecv(inbox, BATCH_BYTES, MPI_BYTE, MPI_ANY_SOURCE, CHANNEL_TAG, communicator,
                   &inbox_request);
    PMPI_Test(&inbox_request, &has_arrived, &status);
    is_inbox_posted = !has_arrived;
    if (has_arrived)
        handle_batch(status.MPI_SOURCE, (const char *)inbox, (size_t)abi_status_bytes(&status));
    is_polling = false;
    return has_arrived;
}

void channel_poll(void)
{
    peers_lock();
    for (int i = 0; i < MAX_BATCHES_PER_POLL && channel_poll_once(); i++)
        continue;
    retire_delivered();
    peers_unlock();
}

/* A synchronous send completes only once the peer has posted its inbox again, which it does after
 * handling everything before. */
void channel_confirm(struct byte_buffer *unconfirmed_ranks)
{
    channel_flush_all();
    for (struct peer *peer = peer_first(); peer; peer = peer->next) {
        if (peer->channel.is_confirming && is_complete(&peer->channel.confirmation))
            peer->channel.is_confirming = false;
        if (!peer->channel.is_confirming && peer->channel.needs_confirmation) {
            PMPI_Issend(inbox, 0, MPI_BYTE, peer->rank, CHANNEL_TAG, communicator,
                        &peer->channel.confirmation);
            peer->channel.needs_confirmation = false;
            peer->channel.is_confirming = true;
        }
        if (peer->channel.is_confirming)
            byte_buffer_append(unconfirmed_ranks, &peer->rank, sizeof peer->rank);
    }
}

void channel_stop_sending(void)
{
    channel_flush_all();
    is_silent = true;
    memset(handlers, 0, sizeof handlers);
    for (struct peer *peer = peer_first(); peer; peer = peer->next)
        peer->channel.needs_confirmation = peer->channel.was_sent_to;
}

void channel_close(void)
{
    channel_is_running = false;
    while (in_flight) {
        PMPI_Wait(&in_flight->request, MPI_STATUS_IGNORE);
        retire(in_flight);
    }
    if (is_inbox_posted) {
        PMPI_Cancel(&inbox_request);
        PMPI_Wait(&inbox_request, MPI_STATUS_IGNORE);
    }
    PMPI_Comm_free(&communicator);
}
