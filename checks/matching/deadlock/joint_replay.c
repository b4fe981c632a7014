#include "checks/matching/deadlock/joint_replay.h"

#include "base/hash_mix.h"
#include "checks/matching/deadlock/replay.h"

#include <stdlib.h>

struct participant *joint_replay_find(struct joint_replay *replay, int rank)
{
    for (int i = 0; i < replay->count; i++)
        if (replay->participants[i].rank == rank)
            return &replay->participants[i];
    return NULL;
}

void joint_replay_include(struct joint_replay *replay, int rank)
{
    if (joint_replay_find(replay, rank))
        return;
    if (replay->count == HISTORY_MAX_RANKS_TOGETHER)
        replay->is_full = true;
    else
        replay->participants[replay->count++] = (struct participant){.rank = rank};
}

/* The index's slot for that posting, which is empty if there is none. */
static uint32_t *slot_of(const struct participant *receiver, int64_t sender, uint64_t message)
{
    const struct backlog_posting *postings = backlog_postings(receiver->backlog);
    uint64_t hash = hash_slot(message + ((uint64_t)sender << 24), 32);
    for (;; hash++) {
        uint32_t *slot = &receiver->index[hash & receiver->index_mask];
        if (!*slot ||
            (postings[*slot - 1].message == message && postings[*slot - 1].sender == sender))
            return slot;
    }
}

void joint_replay_load(struct joint_replay *replay, struct participant *participant,
                       const void *bytes, size_t size)
{
    struct backlog *backlog = participant->backlog = memcpy(peers_allocate(size), bytes, size);
    uint32_t slot_count = 2;
    while (slot_count < 2 * backlog->posting_count)
        slot_count *= 2;
    participant->index = peers_allocate(slot_count * sizeof *participant->index);
    participant->index_mask = slot_count - 1;
    const struct backlog_posting *postings = backlog_postings(backlog);
    for (uint32_t i = 0; i < backlog->posting_count; i++)
        *slot_of(participant, postings[i].sender, postings[i].message) = i + 1;
    for (uint32_t i = 0; i < backlog->step_count; i++)
        if (backlog->steps[i].kind != STEP_NOTHING)
            joint_replay_include(replay, backlog->steps[i].peer);
}

static uint64_t find_posting(const struct participant *receiver, int sender, uint64_t message)
{
    const struct backlog_posting *postings = backlog_postings(receiver->backlog);
    uint32_t place = *slot_of(receiver, sender, message);
    if (place)
        return postings[place - 1].position;
    place = *slot_of(receiver, sender, 0);
    return place && message < postings[place - 1].position ? 0 : POSITION_UNKNOWN;
}

static struct backlog_step *next_step(const struct participant *participant)
{
    return &participant->backlog->steps[participant->passed];
}

/* As in potential.c, one send of a cycle that proves nothing is taken as buffered. */
static void open_if_doubtful(struct joint_replay *replay, const struct participant *first)
{
    struct backlog_step *send = NULL;
    bool is_doubtful = false;
    const struct participant *member = first;
    do {
        struct backlog_step *step = next_step(member);
        is_doubtful |= step->is_doubtful;
        send = step->kind == STEP_SEND ? step : send;
        member = member->awaited;
    } while (member != first);
    if (send && is_doubtful) {
        send->kind = STEP_NOTHING;
        replay->must_repeat = true;
    }
}

static bool reach(struct joint_replay *replay, struct participant *participant, uint64_t position);

/* Takes the peer as far as the step needs. Each participant is at most once in the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool can_pass(struct joint_replay *replay, struct participant *participant,
                     const struct backlog_step *step)
{
    if (step->kind == STEP_NOTHING)
        return true;
    struct participant *peer = joint_replay_find(replay, step->peer);
    if (!peer || !peer->backlog) {
        participant->lacks = peer;
        return false;
    }
    uint64_t position = step_is_send(step->kind)
                            ? find_posting(peer, participant->rank, step->awaited)
                            : step->awaited;
    if (position <= participant_position(peer) || position == POSITION_UNKNOWN)
        return position != POSITION_UNKNOWN;
    participant->awaited = peer;
    bool is_cycle = peer->awaited != NULL;
    if (is_cycle)
        open_if_doubtful(replay, peer);
    bool has_reached = !is_cycle && reach(replay, peer, position);
    participant->lacks = has_reached ? NULL : peer->lacks;
    participant->awaited = NULL;
    return has_reached;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool reach(struct joint_replay *replay, struct participant *participant, uint64_t position)
{
    while (!participant->is_stuck && participant_position(participant) < position) {
        participant->is_stuck = participant->passed == participant->backlog->step_count ||
                                !can_pass(replay, participant, next_step(participant));
        participant->passed += !participant->is_stuck;
    }
    return !participant->is_stuck;
}

void joint_replay_run(struct joint_replay *replay)
{
    struct participant *first = replay->participants, *end = first + replay->count;
    do {
        replay->must_repeat = false;
        for (struct participant *participant = first; participant < end; participant++) {
            participant->is_stuck = false;
            participant->lacks = NULL;
        }
        for (struct participant *participant = first; participant < end; participant++)
            if (participant->backlog)
                reach(replay, participant, POSITION_UNKNOWN);
    } while (replay->must_repeat);
}

void joint_replay_clear(struct joint_replay *replay)
{
    for (int i = 0; i < replay->count; i++) {
        free(replay->participants[i].backlog);
        free(replay->participants[i].index);
    }
    replay->count = 0;
    replay->is_full = false;
}
