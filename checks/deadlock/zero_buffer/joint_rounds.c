#include "checks/deadlock/zero_buffer/joint.h"
#include "state/lifecycle.h"

#include <sys/param.h>

enum { STEPS_BETWEEN_ROUNDS = 1024, MAX_SLOWDOWN = 1024 };
/* A backlog of messages makes snapshots large, and rounds must then be rarer. */
enum { BYTES_PER_STEP_OF_DELAY = 128 };

static const double SHORTEST_PAUSE = 0.001, LONGEST_PAUSE = 0.25;

/* The round that is open; none if it is empty. This rank is its first participant. */
static struct joint joint;
static struct participant *const own = joint.participants;

/* A round begins at this position or, if the rank has to wait anyway, at this time. */
static struct {
    uint64_t position;
    double time, pause;
    unsigned slowdown; /* grows while rounds fail for having too many ranks */
} next = {.position = STEPS_BETWEEN_ROUNDS, .slowdown = 1};

static void pass_up_to(uint64_t position)
{
    if (position > history.simulated)
        history.simulated = position;
}

static size_t largest_snapshot(void)
{
    size_t size = 0;
    for (int i = 0; i < joint.count; i++)
        size = MAX(size, joint.participants[i].size);
    return size;
}

static void plan_next_round(void)
{
    bool has_gained = own->passed > own->snapshot->step_count / 2;
    if (has_gained || !joint.is_full)
        next.slowdown = 1;
    else if (next.slowdown < MAX_SLOWDOWN)
        next.slowdown *= 2;
    if (has_gained)
        next.pause = SHORTEST_PAUSE;
    else if (next.pause < LONGEST_PAUSE * next.slowdown)
        next.pause = 2 * next.pause + SHORTEST_PAUSE;
    next.time = seconds_now() + next.pause;

    /* Writing a snapshot looks at all unsimulated steps, so after a poor round a long lag must
     * grow by a quarter before the next. */
    uint64_t steps = (uint64_t)STEPS_BETWEEN_ROUNDS * next.slowdown;
    if (!has_gained)
        steps += history_lag() / 4;
    else if (own->snapshot->step_count == SNAPSHOT_MAX_STEPS)
        steps = 0;
    else
        steps += MIN(largest_snapshot() / BYTES_PER_STEP_OF_DELAY, SNAPSHOT_MAX_STEPS / 2);
    next.position = history.recorded + steps;
}

static void close_round(void)
{
    pass_up_to(participant_position(own));
    for (const struct participant *other = own + 1; other < own + joint.count; other++)
        if (other->passed > 0)
            channel_send(other->rank, TOPIC_JOINT_RESULT, &(uint64_t){participant_position(other)},
                         sizeof(uint64_t));
    plan_next_round();
    joint_clear(&joint);
}

/* A rank is not asked again until it has answered, since it may compute for long. A late answer
 * serves whichever round is open then.  */
static void add_snapshot(struct participant *participant, const void *bytes, size_t size)
{
    int known = joint.count;
    joint_load(&joint, participant, bytes, size);
    joint_run(&joint);
    if (!own->missing) {
        close_round();
        return;
    }
    for (int i = known; i < joint.count; i++) {
        struct peer *peer = peer_of(joint.participants[i].rank);
        if (!peer->simulation.owes_snapshot)
            channel_send(peer->rank, TOPIC_SNAPSHOT_REQUEST, NULL, 0);
        peer->simulation.owes_snapshot = true;
    }
}

void joint_rounds_advance(double now)
{
    if (joint.count > 0 && history.simulated > participant_position(own) + SIMULATION_SHORT_LAG)
        close_round(); /* the rank that it waited for no longer matters */
    if (joint.count > 0 || history_lag() <= SIMULATION_SHORT_LAG ||
        (history.recorded < next.position && (!wait_list || now < next.time)))
        return;
    struct byte_buffer snapshot = snapshot_write();
    joint_include(&joint, lifecycle.world_rank);
    add_snapshot(own, snapshot.bytes, snapshot.size);
    byte_buffer_free(&snapshot);
}

void joint_rounds_on_request(int sender, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    struct byte_buffer snapshot = snapshot_write();
    channel_send_and_free(sender, TOPIC_SNAPSHOT, &snapshot);
}

void joint_rounds_on_snapshot(int sender, const void *bytes, size_t size)
{
    struct participant *participant = joint_find(&joint, sender);
    peer_of(sender)->simulation.owes_snapshot = false;
    if (participant && !participant->snapshot)
        add_snapshot(participant, bytes, size);
}

/* One rank's rounds serve all, so the others put theirs off. */
void joint_rounds_on_result(int sender, const void *bytes, size_t size)
{
    (void)size;
    pass_up_to(*(const uint64_t *)bytes);
    if (!peers_precedes(sender, lifecycle.world_rank) || history_lag() >= SNAPSHOT_MAX_STEPS)
        return;
    next.position = history.recorded + (uint64_t)2 * STEPS_BETWEEN_ROUNDS;
    next.time = seconds_now() + 16 * SHORTEST_PAUSE;
}
