#include "checks/matching/collectives/flows.h"

#include "state/datatype/signature.h"

#include <stdio.h>

enum direction { INCOMING, OUTGOING };

static void add(struct flows *flows, enum direction direction, struct member_range members,
                int64_t count, const struct datatype *type)
{
    flows->is_unknown |= count != 0 && !type;
    if (count <= 0 || !type || type->size == 0)
        return;
    flows->has_untyped |= type->signature_hash == SIGNATURE_HASH_ANY;
    datatype_retain(type);
    *(struct flow *)byte_buffer_extend(&flows->list, sizeof(struct flow)) =
        (struct flow){members, direction == OUTGOING, count, type};
}

static void add_block(struct flows *flows, enum direction direction, struct member_range members,
                      const struct buffer *buffer, int index)
{
    add(flows, direction, members,
        buffer->counts.width ? integers_at(buffer->counts, index) : buffer->count,
        buffer->types ? buffer->types[index] : buffer->type);
}

/* A block for each member. */
static void add_blocks(struct flows *flows, enum direction direction, struct member_range members,
                       const struct buffer *buffer)
{
    if (!buffer->counts.width) {
        add(flows, direction, members, buffer->count, buffer->type);
        return;
    }
    for (int i = 0; i < members.count; i++)
        add_block(flows, direction, (struct member_range){members.first + i, 1}, buffer, i);
}

static void add_neighbours(struct flows *flows, enum direction direction, const int *ranks,
                           int count, const struct buffer *buffer)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL)
            add_block(flows, direction, (struct member_range){ranks[i], 1}, buffer, i);
}

/* `spread` is the root's buffer, and `direction` that of its data. */
static void add_rooted(struct flows *flows, const struct collective *collective,
                       const struct peer_group *group, enum direction direction,
                       const struct buffer *spread, const struct buffer *own)
{
    bool is_inter = group->remote_size != group->size;
    int root = collective->root;
    if (is_inter ? root == MPI_ROOT : root == group->self) {
        add_blocks(flows, direction, (struct member_range){group->remote_first, group->remote_size},
                   spread);
        flows->skips_self = collective->kind == COLLECTIVE_BCAST ||
                            collective->passed_in_place_send || collective->passed_in_place_receive;
    }
    if (root >= 0 && !flows->skips_self)
        add(flows, direction == OUTGOING ? INCOMING : OUTGOING,
            (struct member_range){group->remote_first + root, 1}, own->count, own->type);
}

/* All members, of both sides, must pass vectors of one length. */
static void add_whole_vector(struct flows *flows, const struct collective *collective,
                             const struct peer_group *group)
{
    struct member_range all = {0, group->size};
    const struct buffer *buffer = collective->send.type ? &collective->send : &collective->receive;
    int64_t count = buffer->count;
    if (collective->kind == COLLECTIVE_REDUCE_SCATTER) {
        count = 0;
        for (int i = 0; i < group->local_size; i++)
            count += buffer->counts.width ? integers_at(buffer->counts, i) : buffer->count;
    }
    add(flows, OUTGOING, all, count, buffer->type);
    add(flows, INCOMING, all, count, buffer->type);
}

void flows_read(struct flows *flows, const struct collective *collective,
                const struct peer_group *group)
{
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    const struct communicator *communicator = collective->call.communicator;
    struct member_range remote = {group->remote_first, group->remote_size};
    bool is_in_place = collective->passed_in_place_send;
    flows->is_varying = send->counts.width || receive->counts.width;

    switch (collective->kind) {
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
        add_rooted(flows, collective, group, OUTGOING, send, receive);
        break;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_REDUCE:
        add_rooted(flows, collective, group, INCOMING, receive, send);
        break;
    case COLLECTIVE_ALLGATHER:
        add_block(flows, OUTGOING, remote, is_in_place ? receive : send, communicator->rank);
        add_blocks(flows, INCOMING, remote, receive);
        break;
    case COLLECTIVE_ALLTOALL:
        add_blocks(flows, OUTGOING, remote, is_in_place ? receive : send);
        add_blocks(flows, INCOMING, remote, receive);
        break;
    case COLLECTIVE_NEIGHBOR_ALLGATHER:
    case COLLECTIVE_NEIGHBOR_ALLTOALL:
        flows->is_varying = true;
        add_neighbours(flows, OUTGOING, communicator->destinations, communicator->destination_count,
                       send);
        add_neighbours(flows, INCOMING, communicator->sources, communicator->source_count, receive);
        break;
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        flows->is_varying = false;
        add_whole_vector(flows, collective, group);
        break;
    case COLLECTIVE_BARRIER:
    case COLLECTIVE_REDUCE_LOCAL:
        break;
    }
}

void flows_clear(struct flows *flows)
{
    BYTE_BUFFER_EACH(struct flow, flow, &flows->list)
    datatype_release(flow->type);
    flows->list.size = 0;
    *flows = (struct flows){.list = flows->list};
}

static uint64_t weight(int member, bool is_receiver)
{
    return hash_pair((uint64_t)member, is_receiver) | 1;
}

static bool includes(struct member_range range, int member)
{
    return member >= range.first && member < range.first + range.count;
}

/* The sum for the range that a group's calls usually name is kept. */
static uint64_t weight_sum(struct peer_group *group, struct member_range range, bool are_receivers)
{
    bool is_usual = range.first == group->remote_first && range.count == group->remote_size;
    if (is_usual && group->weight_sums[are_receivers])
        return group->weight_sums[are_receivers];
    uint64_t sum = 0;
    for (int member = range.first; member < range.first + range.count; member++)
        sum += weight(member, are_receivers);
    if (is_usual)
        group->weight_sums[are_receivers] = sum;
    return sum;
}

static struct member_range intersection(struct member_range a, struct member_range b)
{
    int first = a.first > b.first ? a.first : b.first;
    int end = a.first + a.count < b.first + b.count ? a.first + a.count : b.first + b.count;
    return (struct member_range){first, end > first ? end - first : 0};
}

struct balance flows_balance(const struct flows *flows, struct peer_group *group,
                             struct member_range senders, struct member_range receivers)
{
    struct balance balance = {0};
    BYTE_BUFFER_EACH(struct flow, flow, &flows->list)
    {
        bool is_outgoing = flow->is_outgoing;
        if (!includes(is_outgoing ? senders : receivers, group->self))
            continue;
        struct member_range others = intersection(flow->members, is_outgoing ? receivers : senders);
        uint64_t factor = weight_sum(group, others, is_outgoing);
        if (flows->skips_self && includes(others, group->self))
            factor -= weight(group->self, is_outgoing);
        factor *= is_outgoing ? weight(group->self, false) : -weight(group->self, true);
        struct signature signature = signature_of(flow->type, flow->count);
        balance.of_bytes += factor * hash_pair(0, (uint64_t)signature.bytes);
        balance.of_types += factor * hash_pair(signature.hash, (uint64_t)signature.bytes);
    }
    return balance;
}

void flows_describe(const struct flows *flows, bool is_outgoing, int member, char *text,
                    size_t capacity)
{
    size_t length = 0;
    (void)snprintf(text, capacity, "nothing");
    BYTE_BUFFER_EACH(struct flow, flow, &flows->list)
    {
        char signature[SIGNATURE_TEXT_SIZE];
        if (flow->is_outgoing == is_outgoing && length < capacity &&
            (member == EVERY_MEMBER || includes(flow->members, member)))
            length +=
                (size_t)snprintf(text + length, capacity - length, "%s%s", length ? " and " : "",
                                 signature_text(flow->type, flow->count, signature));
    }
}
