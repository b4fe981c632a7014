#include "state/transport/peer.h"

struct peer **peer_table;
static struct peer *first;
static unsigned count;

void peer_table_create(int world_size)
{
    peer_table = peers_allocate((size_t)world_size * sizeof(void *));
}

struct peer *peer_create(int rank)
{
    struct peer *peer = peers_allocate(sizeof *peer);
    peer->rank = rank;
    peer->next = first;
    first = peer;
    count++;
    return peer_table[rank] = peer;
}

struct peer *peer_first(void)
{
    return first;
}

unsigned peer_count(void)
{
    return count;
}
