#include "checks/matching/collectives/leaders.h"

#include "checks/matching/collectives/agreement.h"
#include "checks/matching/match.h"
#include "state/transport/mail.h"

enum { KEY_GREETING = -1, KEY_RELEASE = 3 };

static void greet_remote_leader(struct general *general)
{
    const struct communicator *bridge = (const struct communicator *)object_find_live(
        OBJECT_COMM, general_handle(general, ARG_peer_comm));
    const struct peer_group *group = bridge ? bridge->peers : NULL;
    int leader = (int)general_integer(general, ARG_remote_leader);
    int tag = (int)general_integer(general, ARG_tag);
    if (!group || leader < 0 || leader >= group->remote_size)
        return;
    uint64_t key = hash_pair(hash_pair(group->id, (uint64_t)KEY_GREETING), (uint64_t)tag);
    char what[WAIT_EDGE_TEXT_SIZE];
    match_describe_envelope(what, sizeof what, "to call it as the remote leader,", tag, group);
    mail_send(peer_group_target(group, leader), key, NULL, 0);
    struct byte_buffer reply =
        mail_await(&general->call, peer_group_target(group, leader), key, what);
    byte_buffer_free(&reply);
}

void leaders_meet(struct general *general)
{
    struct call *call = &general->call;
    if (call->match && call->match->agreement->dispute != DISPUTE_NONE)
        return;
    if (call->communicator && !call->is_unsound && !call->is_misdescribed &&
        general_integer(general, ARG_local_leader) == call->communicator->rank)
        greet_remote_leader(general);
    if (!call->match)
        return;
    struct byte_buffer nothing = {0};
    exchange_run(call, call_peers(call), hash_pair(call->match->key, KEY_RELEASE), &nothing, NULL);
    byte_buffer_free(&nothing);
}
