#include "state/transport/peer.h"

struct peer **peer_table, *peer_list;
unsigned peer_count;
bool peers_are_watched;

COLD struct peer *peer_create(int rank)
{
    struct peer *peer = peers_allocate(sizeof *peer);
    *peer = (struct peer){
        .rank = rank, .next = peer_list, .messages.needs_attention = peers_are_watched};
    peer_count++;
    return peer_table[rank] = peer_list = peer;
}
