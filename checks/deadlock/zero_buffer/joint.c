#include "checks/deadlock/zero_buffer/joint.h"

struct participant *joint_find(struct joint *joint, int rank)
{
    for (int i = 0; i < joint->count; i++)
        if (joint->participants[i].rank == rank)
            return &joint->participants[i];
    return NULL;
}

void joint_include(struct joint *joint, int rank)
{
    if (joint_find(joint, rank))
        return;
    if (joint->count == HISTORY_MAX_JOINT_RANKS)
        joint->is_full = true;
    else
        joint->participants[joint->count++] = (struct participant){.rank = rank};
}

/* The index's slot for that posting, which is empty if there is none. */
static uint32_t *slot_of(const struct participant *receiver, int64_t sender, uint64_t message)
{
    const struct snapshot_posting *postings = receiver->postings;
    uint64_t hash = hash_slot(message + ((uint64_t)sender << 24), 32);
    for (;; hash++) {
        uint32_t *slot = &receiver->index[hash & receiver->index_mask];
        if (!*slot ||
            (postings[*slot - 1].message == message && postings[*slot - 1].sender == sender))
            return slot;
    }
}

void joint_load(struct joint *joint, struct participant *participant, const void *bytes,
                size_t size)
{
    struct snapshot *snapshot = participant->snapshot = memcpy(peers_allocate(size), bytes, size);
    uint32_t slot_count = 2;
    while (slot_count < 2 * snapshot->posting_count)
        slot_count *= 2;
    participant->index = peers_allocate(slot_count * sizeof *participant->index);
    participant->index_mask = slot_count - 1;
    const struct snapshot_posting *postings = participant->postings =
        (const void *)(snapshot->steps + snapshot->step_count);
    for (uint32_t i = 0; i < snapshot->posting_count; i++)
        *slot_of(participant, postings[i].sender, postings[i].message) = i + 1;
    for (uint32_t i = 0; i < snapshot->step_count; i++)
        if (snapshot->steps[i].kind != STEP_NOTHING)
            joint_include(joint, snapshot->steps[i].peer);
}

static uint64_t find_posting(const struct participant *receiver, int sender, uint64_t message)
{
    const struct snapshot_posting *postings = receiver->postings;
    uint32_t place = *slot_of(receiver, sender, message);
    if (place)
        return postings[place - 1].position;
    place = *slot_of(receiver, sender, 0);
    return place && message < postings[place - 1].position ? 0 : POSITION_UNKNOWN;
}

static struct snapshot_step *next_step(const struct participant *participant)
{
    return &participant->snapshot->steps[participant->passed];
}

/* As in cycle.c, one send of a cycle that proves nothing counts as buffered. */
static void break_if_uncertain(struct joint *joint, const struct participant *first)
{
    struct snapshot_step *send = NULL;
    bool is_uncertain = false;
    const struct participant *member = first;
    do {
        struct snapshot_step *step = next_step(member);
        is_uncertain |= step->is_uncertain;
        send = step->kind == STEP_SEND ? step : send;
        member = member->awaited;
    } while (member != first);
    if (send && is_uncertain) {
        send->kind = STEP_NOTHING;
        joint->must_repeat = true;
    }
}

static bool reach(struct joint *joint, struct participant *participant, uint64_t position);

/* Takes the peer as far as the step needs. Each participant is at most once in the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool can_pass(struct joint *joint, struct participant *participant,
                     const struct snapshot_step *step)
{
    if (step->kind == STEP_NOTHING)
        return true;
    struct participant *peer = joint_find(joint, step->peer);
    if (!peer || !peer->snapshot) {
        participant->missing = peer;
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
        break_if_uncertain(joint, peer);
    bool has_reached = !is_cycle && reach(joint, peer, position);
    participant->missing = has_reached ? NULL : peer->missing;
    participant->awaited = NULL;
    return has_reached;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool reach(struct joint *joint, struct participant *participant, uint64_t position)
{
    while (!participant->is_stuck && participant_position(participant) < position) {
        participant->is_stuck = participant->passed == participant->snapshot->step_count ||
                                !can_pass(joint, participant, next_step(participant));
        participant->passed += !participant->is_stuck;
    }
    return !participant->is_stuck;
}

void joint_run(struct joint *joint)
{
    struct participant *first = joint->participants, *end = first + joint->count;
    do {
        joint->must_repeat = false;
        for (struct participant *participant = first; participant < end; participant++) {
            participant->is_stuck = false;
            participant->missing = NULL;
        }
        for (struct participant *participant = first; participant < end; participant++)
            if (participant->snapshot)
                reach(joint, participant, POSITION_UNKNOWN);
    } while (joint->must_repeat);
}

void joint_clear(struct joint *joint)
{
    for (int i = 0; i < joint->count; i++) {
        free(joint->participants[i].snapshot);
        free(joint->participants[i].index);
    }
    joint->count = 0;
    joint->is_full = false;
}
