/* The steps of a free are those of a dissemination barrier: in round k, a member waits until the
 * one 2^k places before it has passed its first k rounds. Each member says at once where its steps
 * lie in its history, and goes on. Until that is heard, the simulation stops at the step. */
#include "checks/deadlock/zero_buffer/simulation.h"
#include "generated/steps.h"
#include "report/rule.h"
#include "state/transport/mailbox.h"

#include <utlist.h>

enum { KEY_FREE = -2 };

struct unheard {
    struct unheard *prev, *next;
    uint64_t position, key;
    int peer;
};

static struct unheard *queue;

static void add_steps(struct call *call, const struct peer_group *group)
{
    uint64_t key = hash_pair(group->id, (uint64_t)KEY_FREE);
    for (int distance = 1; distance < group->size && rule_enabled(RULE_POTENTIAL_DEADLOCK);
         distance *= 2) {
        int next = peer_group_world_rank(group, (group->self + distance) % group->size);
        int peer =
            peer_group_world_rank(group, (group->self + group->size - distance) % group->size);
        struct unheard *unheard = peers_allocate(sizeof *unheard);
        *unheard = (struct unheard){.position = history.recorded, key, peer};
        DL_APPEND(queue, unheard);
        mailbox_send(next, key, &unheard->position, sizeof unheard->position);
        history_add(call, STEP_UNPAIRED_RECEIVE, peer)->tag = 0;
    }
}

void frees_prepare(struct general *general)
{
    struct call *call = &general->call;
    if (!channel_is_open() || call->has_error || !call->communicator || !call->communicator->peers)
        return;
    peers_lock();
    add_steps(call, call->communicator->peers);
    peers_unlock();
}

/* A member may never free the communicator. The step is then left out, before the history
 * overflows behind it. */
void frees_advance(bool is_finishing)
{
    for (struct unheard *unheard; (unheard = queue);) {
        struct byte_buffer message = {0};
        bool is_live = unheard->position >= history.simulated;
        bool is_heard = mailbox_take(unheard->peer, unheard->key, &message);
        if (!is_heard && !is_finishing &&
            history.recorded - unheard->position < history_limit() / 4)
            return;
        if (is_live) {
            struct step *step = history_step(unheard->position);
            step->kind = is_heard ? STEP_FREE : STEP_NOTHING;
            step->peer_position = is_heard ? *(const uint64_t *)message.bytes : 0;
        }
        byte_buffer_free(&message);
        DL_DELETE(queue, unheard);
        free(unheard);
    }
}
