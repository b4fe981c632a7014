#include "state/transport/peer.h"

struct peer **peer_table, *peer_list;
unsigned peer_count;

COLD struct peer *peer_create(int rank)
{
    struct peer *peer = peers_allocate(sizeof *peer);
    *peer = (struct peer){.rank = rank, .next = peer_list};
    peer_count++;
    return peer_table[rank] = peer_list = peer;
}
