/* What one rank sends to another is a stream of chunks, tagged by topic. It is cut into batches
 * without regard to where the chunks end. */
#include "state/transport/channel.h"

#include "state/abi/abi.h"
#include "state/lifecycle.h"
#include "state/objects/communicator.h"
#include "state/transport/own_session.h"
#include "state/transport/part_series.h"

#include <sys/param.h>
#include <utlist.h>

enum {
    CHANNEL_TAG = 0,
    BATCH_BYTES = CHANNEL_BATCH_BYTES,
    MAX_BATCHES_PER_POLL = 256,
    MAX_KEPT_OUTBOXES = 128,
};

struct batch_in_flight {
    MPI_Request request;
    struct byte_buffer bytes;
    struct batch_in_flight *prev, *next;
};

bool channel_is_running;
uint64_t channel_activity;
MPI_Comm channel_communicator;

static bool is_silent, is_polling, is_inbox_posted;
static channel_handler *handlers[TOPIC_COUNT], *stopped_handlers[TOPIC_COUNT];
static struct byte_buffer early_messages[TOPIC_COUNT]; /* tagged by sender */
static struct peer *listed_peers;
static struct batch_in_flight *in_flight;
static MPI_Request inbox_request;
static uint64_t inbox[BATCH_BYTES / sizeof(uint64_t)];

static bool is_complete(MPI_Request *request)
{
    int flag = 0;
    PMPI_Test(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

/* MPI_Comm_dup would use up some of Open MPI's tags for collectives on the world. The program's own
 * collectives would move onto tags that its MPI_Dist_graph_create also uses, and could hang. */
static int create_from_world(void)
{
    MPI_Group everyone;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    int result =
        PMPI_Comm_create_group(MPI_COMM_WORLD, everyone, CHANNEL_TAG, &channel_communicator);
    PMPI_Group_free(&everyone);
    return result;
}

/* What the ranks asked each other while the channel was closing has been dropped. */
static void reopen(void)
{
    memcpy(handlers, stopped_handlers, sizeof handlers);
    is_silent = is_inbox_posted = false;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        byte_buffer_free(&early_messages[topic]);
    for (struct peer *peer = peer_list; peer; peer = peer->next)
        peer->owes_answer = peer->simulation.owes_snapshot = false;
}

bool channel_open(bool has_world)
{
    if ((has_world ? create_from_world() : own_session_connect(&channel_communicator)) !=
        MPI_SUCCESS)
        return false;
    PMPI_Comm_set_errhandler(channel_communicator, MPI_ERRORS_RETURN);
    if (peer_table)
        reopen();
    else
        peer_table = peers_allocate((size_t)lifecycle.world_size * sizeof(void *));
    return channel_is_running = true;
}

bool channel_may_drive_progress(void)
{
    return communicator_pending_duplications == 0;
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
    PMPI_Isend(bytes->bytes, (int)bytes->size, MPI_BYTE, rank, CHANNEL_TAG, channel_communicator,
               &request);
    bytes->size = 0;
    if (abi_request_is_shared(request) || (channel_may_drive_progress() && is_complete(&request)))
        return;
    struct batch_in_flight *batch = peers_allocate(sizeof *batch);
    batch->request = request;
    byte_buffer_swap(&batch->bytes, bytes);
    DL_APPEND(in_flight, batch);
}

static NOINLINE void send_in_pieces(int rank, struct byte_buffer *bytes)
{
    struct byte_buffer piece = {0};
    for (size_t offset = 0; offset < bytes->size; offset += BATCH_BYTES) {
        size_t left = bytes->size - offset;
        byte_buffer_append(&piece, bytes->bytes + offset, MIN(left, BATCH_BYTES));
        send_batch(rank, &piece);
    }
    byte_buffer_free(&piece);
    byte_buffer_free(bytes);
}

void channel_flush_to(struct peer *peer)
{
    struct byte_buffer *outbox = &peer->channel.outbox;
    peer->channel.latest = NULL;
    if (outbox->size == 0 || is_silent) {
        outbox->size = 0;
        return;
    }
    peer->channel.was_sent_to = true;
    if (outbox->size <= BATCH_BYTES)
        send_batch(peer->rank, outbox);
    else
        send_in_pieces(peer->rank, outbox);
    if (peer_count > MAX_KEPT_OUTBOXES)
        byte_buffer_free(outbox);
}

NOINLINE void *channel_queue(int rank, enum topic topic, size_t size)
{
    struct peer *peer = peer_of(rank);
    if (UNLIKELY(peer->channel.outbox.size + chunk_length(size) > BATCH_BYTES))
        channel_flush_to(peer);
    if (UNLIKELY(!peer->channel.is_listed)) {
        peer->channel.is_listed = true;
        LL_PREPEND2(listed_peers, peer, channel.next_listed);
    }
    if (topic_may_end_wait(topic)) {
        peer->channel.needs_confirmation = true;
        channel_activity++;
    }
    void *room = chunk_add(&peer->channel.outbox, topic, size);
    peer->channel.latest = (struct chunk *)room - 1;
    return room;
}

void channel_flush(int rank)
{
    peers_lock();
    channel_flush_to(peer_of(rank));
    peers_unlock();
}

void channel_flush_all(void)
{
    peers_lock();
    while (listed_peers) {
        struct peer *peer = listed_peers;
        listed_peers = peer->channel.next_listed;
        peer->channel.is_listed = false;
        channel_flush_to(peer);
    }
    peers_unlock();
}

void channel_send(int rank, enum topic topic, const void *bytes, size_t size)
{
    peers_lock();
    void *room = channel_queue(rank, topic, size);
    if (size)
        memcpy(room, bytes, size);
    channel_flush_to(peer_of(rank));
    peers_unlock();
}

void channel_send_and_free(int rank, enum topic topic, struct byte_buffer *message)
{
    channel_send(rank, topic, message->bytes, message->size);
    byte_buffer_free(message);
}

/* Returns the length of the whole messages among the bytes. */
static ALWAYS_INLINE size_t handle_messages(int sender, const char *bytes, size_t size)
{
    size_t used = 0;
    while (size - used >= sizeof(struct chunk)) {
        const struct chunk *message = (const void *)(bytes + used);
        size_t length = chunk_length(message->size);
        if (length > size - used)
            break;
        if (LIKELY(handlers[message->tag]))
            handlers[message->tag](sender, message->bytes, message->size);
        else
            chunk_append(&early_messages[message->tag], sender, message->bytes, message->size);
        used += length;
    }
    return used;
}

static NOINLINE void continue_message(struct peer *sender, const char *bytes, size_t size)
{
    struct byte_buffer *incomplete = &sender->channel.incomplete;
    byte_buffer_append(incomplete, bytes, size);
    size_t used = handle_messages(sender->rank, incomplete->bytes, incomplete->size);
    if (used == incomplete->size) {
        byte_buffer_free(incomplete);
    } else if (used > 0) {
        incomplete->size -= used;
        memmove(incomplete->bytes, incomplete->bytes + used, incomplete->size);
    }
}

static NOINLINE void handle_batch(int sender, const char *bytes, size_t size)
{
    struct peer *peer = peer_of(sender);
    size_t used = peer->channel.incomplete.size ? 0 : handle_messages(sender, bytes, size);
    if (UNLIKELY(used < size))
        continue_message(peer, bytes + used, size - used);
}

void channel_listen(enum topic topic, channel_handler *handler)
{
    peers_lock();
    handlers[topic] = handler;
    CHUNK_EACH (message, early_messages[topic].bytes, early_messages[topic].size)
        handler((int)message->tag, message->bytes, message->size);
    byte_buffer_free(&early_messages[topic]);
    peers_unlock();
}

static bool post_inbox(void)
{
    MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
    int is_wanted = true;
    if (UNLIKELY(library_has(QUIRK_LATE_WILDCARD_HANGS)))
        PMPI_Iprobe(MPI_ANY_SOURCE, CHANNEL_TAG, channel_communicator, &is_wanted, &status);
    if (is_wanted)
        PMPI_Irecv(inbox, BATCH_BYTES, MPI_BYTE, status.MPI_SOURCE, CHANNEL_TAG,
                   channel_communicator, &inbox_request);
    return is_wanted;
}

/* The inbox is posted again only by the next poll, when there is usually time to spare. */
bool channel_poll_once(void)
{
    if (is_polling || !channel_is_open())
        return false;
    MPI_Status status;
    int has_arrived = 0;
    is_polling = true;
    if (is_inbox_posted || post_inbox()) {
        PMPI_Test(&inbox_request, &has_arrived, &status);
        is_inbox_posted = !has_arrived;
    }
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
bool channel_confirm(void)
{
    bool is_confirmed = true;
    channel_flush_all();
    for (struct peer *peer = peer_list; peer; peer = peer->next) {
        if (peer->channel.is_confirming && is_complete(&peer->channel.confirmation))
            peer->channel.is_confirming = false;
        if (!peer->channel.is_confirming && peer->channel.needs_confirmation) {
            PMPI_Issend(inbox, 0, MPI_BYTE, peer->rank, CHANNEL_TAG, channel_communicator,
                        &peer->channel.confirmation);
            peer->channel.needs_confirmation = false;
            peer->channel.is_confirming = true;
        }
        is_confirmed &= !peer->channel.is_confirming;
    }
    return is_confirmed;
}

void channel_stop_sending(void)
{
    channel_flush_all();
    is_silent = true;
    memcpy(stopped_handlers, handlers, sizeof handlers);
    memset(handlers, 0, sizeof handlers);
    for (struct peer *peer = peer_list; peer; peer = peer->next)
        peer->channel.needs_confirmation = peer->channel.was_sent_to;
}

void channel_close(void (*last_step)(MPI_Comm communicator))
{
    channel_is_running = false;
    part_series_forget();
    while (in_flight) {
        PMPI_Wait(&in_flight->request, MPI_STATUS_IGNORE);
        retire(in_flight);
    }
    if (is_inbox_posted) {
        PMPI_Cancel(&inbox_request);
        PMPI_Wait(&inbox_request, MPI_STATUS_IGNORE);
    }
    last_step(channel_communicator);
    PMPI_Comm_free(&channel_communicator);
    own_session_close();
}
