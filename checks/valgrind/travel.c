#include "checks/valgrind/travel.h"

#include "state/descriptors.h"
#include "state/transport/group.h"
#include "state/transport/piggyback.h"
#include "state/valgrind/digest.h"

#include <string.h>

/* Every member gets every label, so one rank may send only so many. */
enum { EVERY_RANK = -1, MAX_LABELS = 256 };

/* Precedes the digest of one block in a collective's piggyback data. */
struct label {
    int32_t member;
    int32_t destination; /* as the sender's call would name it */
    uint64_t size;
};

static bool is_listed(const struct call *call, const struct buffer *buffer)
{
    for (unsigned i = 0; i < call->buffer_count; i++)
        if (call->buffers[i] == buffer)
            return !call->is_unsound && !call->is_opaque;
    return false;
}

static bool is_neighborhood(const struct collective *collective)
{
    return collective->kind == COLLECTIVE_NEIGHBOR_ALLGATHER ||
           collective->kind == COLLECTIVE_NEIGHBOR_ALLTOALL;
}

static int count_of(int rank, const int *ranks, int count)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += ranks[i] == rank;
    return found;
}

/* MPI_PROC_NULL also for one of several edges to a neighbour, whose order libraries differ on. */
static int destination_of(const struct collective *collective, int block)
{
    const struct communicator *communicator = collective->call.communicator;
    if (collective->kind == COLLECTIVE_SCATTER || collective->kind == COLLECTIVE_ALLTOALL)
        return block;
    if (collective->kind != COLLECTIVE_NEIGHBOR_ALLTOALL)
        return EVERY_RANK;
    int rank = communicator->destinations[block];
    return count_of(rank, communicator->destinations, communicator->destination_count) == 1
               ? rank
               : MPI_PROC_NULL;
}

static void load_collective(const struct collective *collective, struct byte_buffer *piggyback_data)
{
    const struct buffer *send = &collective->send;
    if (!is_listed(&collective->call, send) || send->is_reduced)
        return;
    bool is_addressed = collective->kind == COLLECTIVE_NEIGHBOR_ALLTOALL;
    for (int block = 0, labels = 0; block < send->block_count && labels < MAX_LABELS; block++) {
        struct region region = buffer_block(send, block);
        struct label label = {collective->call.communicator->peers->self,
                              destination_of(collective, block), 0};
        struct digest digest;
        if (region.count == 0 || (is_addressed && label.destination < 0) ||
            (label.size = digest_take(region, &digest)) == 0)
            continue;
        byte_buffer_append(piggyback_data, &label, sizeof label);
        byte_buffer_append(piggyback_data, &digest, label.size);
        labels++;
    }
}

static void deliver(const struct buffer *receive, int block, const void *digest, size_t size)
{
    if (block < receive->block_count && buffer_block(receive, block).count > 0)
        digest_apply_later(buffer_block(receive, block), digest, size);
}

static void unload_block(const struct collective *collective, struct label label,
                         const void *digest)
{
    const struct communicator *communicator = collective->call.communicator;
    const struct buffer *receive = &collective->receive;
    int source = label.member - communicator->peers->remote_first;
    if (source < 0 || source >= communicator->peers->remote_size ||
        (label.destination != EVERY_RANK && label.destination != communicator->rank))
        return;
    if (is_neighborhood(collective)) {
        for (int block = 0; block < communicator->source_count; block++)
            if (communicator->sources[block] == source)
                deliver(receive, block, digest, label.size);
    } else if (collective->kind == COLLECTIVE_BCAST || collective->kind == COLLECTIVE_SCATTER) {
        deliver(receive, 0, digest, label.size);
    } else if (!collective->passed_in_place_send || source != communicator->rank) {
        deliver(receive, source, digest, label.size);
    }
}

static void unload_collective(const struct collective *collective, const char *bytes, size_t size)
{
    if (!is_listed(&collective->call, &collective->receive))
        return;
    struct label label;
    for (size_t at = 0; at + sizeof label <= size; at += sizeof label + label.size) {
        memcpy(&label, bytes + at, sizeof label);
        unload_block(collective, label, bytes + at + sizeof label);
    }
}

static void load(struct call *call, struct byte_buffer *piggyback_data)
{
    if (call->function->descriptor == DESCRIPTOR_COLLECTIVE && call->communicator &&
        call->communicator->peers)
        load_collective((struct collective *)call, piggyback_data);
    const struct transfer *transfer = (struct transfer *)call;
    if (call->function->descriptor != DESCRIPTOR_TRANSFER || transfer->is_partitioned ||
        !is_listed(call, &transfer->send))
        return;
    struct digest digest;
    size_t size = digest_take(buffer_block(&transfer->send, 0), &digest);
    if (size > 0)
        byte_buffer_append(piggyback_data, &digest, size);
}

static void unload(struct call *call, const MPI_Status *status, const void *bytes, size_t size)
{
    (void)status;
    if (!bytes || size == 0)
        return;
    if (call->function->descriptor == DESCRIPTOR_COLLECTIVE && call->communicator &&
        call->communicator->peers)
        unload_collective((struct collective *)call, bytes, size);
    const struct transfer *transfer = (struct transfer *)call;
    if (call->function->descriptor == DESCRIPTOR_TRANSFER && is_listed(call, &transfer->receive))
        deliver(&transfer->receive, 0, bytes, size);
}

void travel_start(void)
{
    static const struct piggyback piggyback = {.load = load, .unload = unload};
    piggyback_enable(PIGGYBACK_DEFINEDNESS, &piggyback, NULL);
}
