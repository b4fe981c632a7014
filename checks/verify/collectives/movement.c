#include "checks/verify/collectives/movement.h"

#include "base/macros.h"
#include "checks/verify/checksum.h"
#include "state/transport/group.h"

enum direction { SENT, RECEIVED };

/* The ranks to which this one sends, or from which it receives, in the order of their blocks. */
struct partners {
    int count;
    const int *ranks; /* NULL for all the ranks that a call may name */
};

static struct partners partners_of(const struct collective *collective, enum direction direction)
{
    const struct communicator *communicator = collective->call.communicator;
    enum collective_kind kind = collective->kind;
    if (kind == COLLECTIVE_NEIGHBOR_ALLGATHER || kind == COLLECTIVE_NEIGHBOR_ALLTOALL)
        return direction == SENT
                   ? (struct partners){communicator->destination_count, communicator->destinations}
                   : (struct partners){communicator->source_count, communicator->sources};
    if (collective->has_root && (kind == COLLECTIVE_GATHER) == (direction == SENT))
        return (struct partners){1, &collective->root};
    return (struct partners){communicator->peer_count, NULL};
}

static void add_term(struct balance *balance, enum direction direction, int self, int partner,
                     uint64_t checksum)
{
    uint64_t sender = (uint64_t)(direction == SENT ? self : partner) + 1;
    uint64_t receiver = (uint64_t)(direction == SENT ? partner : self) + 1;
    uint64_t term = hash_pair(hash_pair(sender, receiver), checksum);
    term = direction == SENT ? term : -term;
    balance->total += term;
    balance->by_sender += term * sender;
    balance->by_receiver += term * receiver;
    balance->has_received |= direction == RECEIVED;
}

static void add_blocks(struct balance *balance, const struct collective *collective,
                       enum direction direction)
{
    const struct buffer *buffer = direction == SENT ? &collective->send : &collective->receive;
    if (buffer->access == ACCESS_NONE)
        return;
    const struct peer_group *group = collective->call.communicator->peers;
    bool keeps_own_block = collective->kind == COLLECTIVE_BCAST ||
                           collective->passed_in_place_send || collective->passed_in_place_receive;
    struct partners partners = partners_of(collective, direction);
    uint64_t checksum = 0;
    for (int i = 0, summed_block = -1; i < partners.count; i++) {
        int rank = partners.ranks ? partners.ranks[i] : i, block = buffer->block_count > 1 ? i : 0;
        if (rank == MPI_PROC_NULL || (keeps_own_block && group->remote_first + rank == group->self))
            continue;
        struct region region = buffer_block(buffer, block);
        if (region.count == 0 || region.type->size == 0)
            continue;
        unsigned traits = checksum_traits(region.type);
        if (block != summed_block)
            checksum = checksum_of(region, WALK_EVERYTHING, traits);
        summed_block = block;
        balance->traits |= traits;
        add_term(balance, direction, group->self, group->remote_first + rank, checksum);
    }
}

void balance_add_sent(struct balance *balance, const struct collective *collective)
{
    add_blocks(balance, collective, SENT);
}

void balance_add_received(struct balance *balance, const struct collective *collective)
{
    add_blocks(balance, collective, RECEIVED);
}

/* -1 if no one member explains the weighted sum. */
static int member_with_weight(uint64_t total, uint64_t weighted, int count)
{
    for (int member = 0; member < count; member++)
        if (total * ((uint64_t)member + 1) == weighted)
            return member;
    return -1;
}

static COLD void write_verdicts(struct contribution *contributions, int count,
                                const struct balance *sum)
{
    int sender = member_with_weight(sum->total, sum->by_sender, count);
    int receiver = member_with_weight(sum->total, sum->by_receiver, count);
    for (int member = 0; member < count; member++) {
        const struct balance *balance = (const void *)contributions[member].bytes;
        FILE *out = (receiver < 0 ? balance->has_received : member == receiver)
                        ? verdict_open(&contributions[member])
                        : NULL;
        if (!out)
            continue;
        fputs("delivered other data than was sent\n", out);
        if (sender < 0)
            fputs("checksums differ for blocks from several ranks", out);
        else
            fprintf(out, "checksums differ for the data from rank %d",
                    contributions[sender].world_rank);
        if (receiver < 0)
            fputs(" to two or more of these ranks\n", out);
        else
            fprintf(out, " to rank %d\n", contributions[receiver].world_rank);
        fclose(out);
    }
}

void balance_judge(struct contribution *contributions, int count)
{
    struct balance sum = {0};
    for (int member = 0; member < count; member++) {
        const struct balance *balance = (const void *)contributions[member].bytes;
        sum.total += balance->total;
        sum.by_sender += balance->by_sender;
        sum.by_receiver += balance->by_receiver;
        sum.traits |= balance->traits;
        sum.is_suspect |= balance->is_suspect;
    }
    if (sum.total != 0 && !sum.is_suspect && checksums_are_comparable(sum.traits))
        write_verdicts(contributions, count, &sum);
}
