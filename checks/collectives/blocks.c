#include "checks/collectives/blocks.h"

#include "state/datatype/signature.h"

#include <inttypes.h>
#include <sys/param.h>

enum direction { INCOMING, OUTGOING };

enum { NO_WEIGHT = -1 };

static void add(struct blocks *blocks, enum direction direction, struct member_range members,
                int64_t count, const struct datatype *type)
{
    blocks->is_unknown |= count != 0 && !type;
    if (count <= 0 || !type || type->size == 0)
        return;
    blocks->has_untyped |= type->signature_hash == SIGNATURE_HASH_ANY;
    datatype_retain(type);
    PEERS_PUSH(&blocks->list, (struct block){members, direction == OUTGOING, count, type});
}

static void add_block(struct blocks *blocks, enum direction direction, struct member_range members,
                      const struct buffer *buffer, int index)
{
    add(blocks, direction, members,
        buffer->counts.width ? integers_at(buffer->counts, index) : buffer->count,
        buffer->types ? buffer->types[index] : buffer->type);
}

/* A block for each member. */
static void add_blocks(struct blocks *blocks, enum direction direction, struct member_range members,
                       const struct buffer *buffer)
{
    if (!buffer->counts.width) {
        add(blocks, direction, members, buffer->count, buffer->type);
        return;
    }
    for (int i = 0; i < members.count; i++)
        add_block(blocks, direction, (struct member_range){members.first + i, 1}, buffer, i);
}

static void add_edge(struct blocks *blocks, enum direction direction, int member, int weight)
{
    if (member != MPI_PROC_NULL)
        PEERS_PUSH(&blocks->list, (struct block){{member, 1}, direction == OUTGOING, weight, NULL});
}

static void add_neighbours(struct blocks *blocks, enum direction direction, const int *ranks,
                           int count, const struct buffer *buffer)
{
    for (int i = 0; i < count; i++) {
        size_t listed = blocks->list.count;
        if (ranks[i] != MPI_PROC_NULL)
            add_block(blocks, direction, (struct member_range){ranks[i], 1}, buffer, i);
        if (blocks->is_on_graph && blocks->list.count == listed)
            add_edge(blocks, direction, ranks[i], 0);
    }
}

/* `spread` is the root's buffer, and `direction` that of its data. */
static void add_rooted(struct blocks *blocks, const struct collective *collective,
                       const struct peer_group *group, enum direction direction,
                       const struct buffer *spread, const struct buffer *own)
{
    bool is_inter = group->remote_size != group->size;
    int root = collective->root;
    if (is_inter ? root == MPI_ROOT : root == group->self) {
        add_blocks(blocks, direction,
                   (struct member_range){group->remote_first, group->remote_size}, spread);
        blocks->skips_self = collective->kind == COLLECTIVE_BCAST ||
                             collective->passed_in_place_send ||
                             collective->passed_in_place_receive;
    }
    if (root >= 0 && !blocks->skips_self)
        add(blocks, direction == OUTGOING ? INCOMING : OUTGOING,
            (struct member_range){group->remote_first + root, 1}, own->count, own->type);
}

/* All members, of both sides, must pass vectors of one length. */
static void add_whole_vector(struct blocks *blocks, const struct collective *collective,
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
    add(blocks, OUTGOING, all, count, buffer->type);
    add(blocks, INCOMING, all, count, buffer->type);
}

void blocks_read(struct blocks *blocks, const struct collective *collective,
                 const struct peer_group *group)
{
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    const struct communicator *communicator = collective->call.communicator;
    struct member_range remote = {group->remote_first, group->remote_size};
    bool is_in_place = collective->passed_in_place_send;
    blocks->is_varying = send->counts.width || receive->counts.width;

    switch (collective->kind) {
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
        add_rooted(blocks, collective, group, OUTGOING, send, receive);
        break;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_REDUCE:
        add_rooted(blocks, collective, group, INCOMING, receive, send);
        break;
    case COLLECTIVE_ALLGATHER:
        add_block(blocks, OUTGOING, remote, is_in_place ? receive : send, communicator->rank);
        add_blocks(blocks, INCOMING, remote, receive);
        break;
    case COLLECTIVE_ALLTOALL:
        add_blocks(blocks, OUTGOING, remote, is_in_place ? receive : send);
        add_blocks(blocks, INCOMING, remote, receive);
        break;
    case COLLECTIVE_NEIGHBOR_ALLGATHER:
    case COLLECTIVE_NEIGHBOR_ALLTOALL:
        blocks->is_varying = true;
        blocks->is_on_graph = communicator->topology != MPI_CART;
        add_neighbours(blocks, OUTGOING, communicator->destinations,
                       communicator->destination_count, send);
        add_neighbours(blocks, INCOMING, communicator->sources, communicator->source_count,
                       receive);
        break;
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        blocks->is_varying = false;
        add_whole_vector(blocks, collective, group);
        break;
    case COLLECTIVE_BARRIER:
    case COLLECTIVE_REDUCE_LOCAL:
        break;
    }
}

static void add_adjacent(struct blocks *blocks, enum direction direction, const int *ranks,
                         const int *weights, int64_t count)
{
    bool is_weighted = weights != MPI_UNWEIGHTED;
    blocks->has_untyped |= count > 0 && !is_weighted;
    for (int64_t i = 0; i < count; i++)
        add_edge(blocks, direction, ranks[i], is_weighted ? weights[i] : NO_WEIGHT);
}

/* Each rank is given the whole graph, and answers for the edges that start or end at itself. */
static void add_whole_graph(struct blocks *blocks, const struct general *general, int self)
{
    const int *ends = general_pointer(general, ARG_index);
    const int *edges = general_pointer(general, ARG_edges);
    for (int node = 0, edge = 0; node < general_integer(general, ARG_nnodes); node++) {
        for (; edge < ends[node]; edge++) {
            if (node == self)
                add_edge(blocks, OUTGOING, edges[edge], NO_WEIGHT);
            if (edges[edge] == self)
                add_edge(blocks, INCOMING, node, NO_WEIGHT);
        }
    }
}

void blocks_read_edges(struct blocks *blocks, const struct general *general,
                       const struct peer_group *group)
{
    if (call_is(&general->call, FN_Graph_create)) {
        add_whole_graph(blocks, general, group->self);
    } else if (call_is(&general->call, FN_Dist_graph_create_adjacent)) {
        add_adjacent(blocks, INCOMING, general_pointer(general, ARG_sources),
                     general_pointer(general, ARG_sourceweights),
                     general_integer(general, ARG_indegree));
        add_adjacent(blocks, OUTGOING, general_pointer(general, ARG_destinations),
                     general_pointer(general, ARG_destweights),
                     general_integer(general, ARG_outdegree));
    } else {
        return;
    }
    blocks->are_edges = blocks->is_varying = true;
}

void blocks_clear(struct blocks *blocks)
{
    VECTOR_EACH (block, &blocks->list)
        datatype_release(block->type);
    blocks->list.count = 0;
    *blocks = (struct blocks){.list = blocks->list};
}

static uint64_t weight(int member, bool is_receiver)
{
    return hash_pair((uint64_t)member, is_receiver) | 1;
}

static bool includes(struct member_range range, int member)
{
    return member >= range.first && member < range.first + range.count;
}

/* The sum over the whole remote group is cached, since most calls need just that. */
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
    int first = MAX(a.first, b.first);
    int end = MIN(a.first + a.count, b.first + b.count);
    return (struct member_range){first, end > first ? end - first : 0};
}

struct balance blocks_balance(const struct blocks *blocks, struct peer_group *group,
                              struct member_range senders, struct member_range receivers)
{
    struct balance balance = {0};
    VECTOR_EACH (block, &blocks->list) {
        bool is_outgoing = block->is_outgoing;
        if (!includes(is_outgoing ? senders : receivers, group->self) ||
            (!block->type && !blocks->are_edges))
            continue;
        struct member_range others =
            intersection(block->members, is_outgoing ? receivers : senders);
        uint64_t factor = weight_sum(group, others, is_outgoing);
        if (blocks->skips_self && includes(others, group->self))
            factor -= weight(group->self, is_outgoing);
        factor *= is_outgoing ? weight(group->self, false) : -weight(group->self, true);
        struct signature signature =
            block->type ? signature_of(block->type, block->count)
                        : (struct signature){.hash = (uint64_t)block->count, .bytes = 1};
        balance.of_bytes += factor * hash_pair(0, (uint64_t)signature.bytes);
        balance.of_types += factor * hash_pair(signature.hash, (uint64_t)signature.bytes);
    }
    return balance;
}

static struct phrase describe_edges(const struct blocks *blocks, bool is_outgoing, int member)
{
    struct phrase weights = {""};
    int count = 0;
    VECTOR_EACH (edge, &blocks->list) {
        if (edge->is_outgoing != is_outgoing || edge->members.first != member)
            continue;
        if (edge->count != NO_WEIGHT)
            TEXT_APPEND(weights.text, "%s%" PRId64, count ? " and " : " of weight ", edge->count);
        count++;
    }
    return count == 0 ? phrase_of("no edge")
                      : phrase_of("%d edge%s%.200s", count, plural(count), weights.text);
}

struct phrase blocks_describe(const struct blocks *blocks, bool is_outgoing, int member)
{
    struct phrase phrase = {""};
    char signature[SIGNATURE_TEXT_SIZE];
    bool has_edge = !blocks->is_on_graph;
    if (blocks->are_edges)
        return describe_edges(blocks, is_outgoing, member);
    VECTOR_EACH (block, &blocks->list) {
        const char *separator = phrase.text[0] ? " and " : "";
        if (block->is_outgoing != is_outgoing ||
            (member != EVERY_MEMBER && !includes(block->members, member)))
            continue;
        has_edge = true;
        if (block->type)
            TEXT_APPEND(phrase.text, "%s%s", separator,
                        signature_text(block->type, block->count, signature));
    }
    if (!has_edge)
        return phrase_of("nothing (it has no such edge in the graph)");
    return phrase.text[0] ? phrase : (struct phrase){"nothing"};
}
