#include "checks/matching/deadlock/catch_up.h"

#include "checks/matching/deadlock/joint_replay.h"
#include "checks/matching/deadlock/replay.h"
#include "state/lifecycle.h"
#include "state/transport/channel.h"
#include "state/transport/peer.h"
#include "state/transport/wait.h"

enum { STEPS_BETWEEN_ROUNDS = 1024, MAX_SLOWDOWN = 1024 };

static const double SHORTEST_PAUSE = 0.001, LONGEST_PAUSE = 0.25;

/* No round is open while it is empty. This rank comes first. */
static struct joint_replay replay;
static struct participant *const own = replay.participants;

/* A round begins at this position or, if the rank has to wait anyway, at this time. */
static struct {
    uint64_t position;
    double time, pause;
    unsigned slowdown; /* grows while rounds fail for having too many ranks */
} next = {.position = STEPS_BETWEEN_ROUNDS, .slowdown = 1};

static void pass_up_to(uint64_t position)
{
    if (position > history.replayed)
        history.replayed = position;
}

static void plan_next_round(void)
{
    bool has_gained = own->passed > own->backlog->step_count / 2;
    if (has_gained || !replay.is_full)
        next.slowdown = 1;
    else if (next.slowdown < MAX_SLOWDOWN)
        next.slowdown *= 2;
    if (has_gained)
        next.pause = SHORTEST_PAUSE;
    else if (next.pause < LONGEST_PAUSE * next.slowdown)
        next.pause = 2 * next.pause + SHORTEST_PAUSE;
    next.time = peers_clock() + next.pause;

    /* Packing looks at the whole backlog, which must not cost more than the steps did. */
    uint64_t steps = (uint64_t)STEPS_BETWEEN_ROUNDS * next.slowdown;
    if (!has_gained)
        steps += history_backlog() / 4;
    else if (own->backlog->step_count == BACKLOG_MAX_STEPS)
        steps = 0;
    next.position = history.recorded + steps;
}

static void close_round(void)
{
    pass_up_to(participant_position(own));
    for (const struct participant *other = own + 1; other < own + replay.count; other++)
        if (other->passed > 0)
            channel_send(other->rank, TOPIC_CAUGHT_UP, &(uint64_t){participant_position(other)},
                         sizeof(uint64_t));
    plan_next_round();
    joint_replay_clear(&replay);
}

/* A rank that computes is left only one request. Its answer serves whichever round is open then. */
static void take_backlog(struct participant *participant, const void *bytes, size_t size)
{
    int known = replay.count;
    joint_replay_load(&replay, participant, bytes, size);
    joint_replay_run(&replay);
    if (!own->lacks) {
        close_round();
        return;
    }
    for (int i = known; i < replay.count; i++) {
        struct peer *peer = peer_of(replay.participants[i].rank);
        if (!peer->replay.owes_backlog)
            channel_send(peer->rank, TOPIC_BACKLOG_REQUEST, NULL, 0);
        peer->replay.owes_backlog = true;
    }
}

void catch_up_advance(double now)
{
    if (replay.count > 0 && history.replayed > participant_position(own) + REPLAY_SHORT_BACKLOG)
        close_round(); /* the rank that it waited for no longer matters */
    if (replay.count > 0 || history_backlog() <= REPLAY_SHORT_BACKLOG ||
        (history.recorded < next.position && (!wait_first() || now < next.time)))
        return;
    struct byte_buffer backlog = {0};
    backlog_pack(&backlog);
    joint_replay_include(&replay, lifecycle.world_rank);
    take_backlog(own, backlog.bytes, backlog.size);
    byte_buffer_free(&backlog);
}

static void on_request(int sender, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    struct byte_buffer backlog = {0};
    backlog_pack(&backlog);
    channel_send(sender, TOPIC_BACKLOG, backlog.bytes, backlog.size);
    byte_buffer_free(&backlog);
}

static void on_backlog(int sender, const void *bytes, size_t size)
{
    struct participant *participant = joint_replay_find(&replay, sender);
    peer_of(sender)->replay.owes_backlog = false;
    if (participant && !participant->backlog)
        take_backlog(participant, bytes, size);
}

/* One rank's rounds serve all, so the others hold theirs back. */
static void on_caught_up(int sender, const void *bytes, size_t size)
{
    (void)size;
    pass_up_to(*(const uint64_t *)bytes);
    if (!peers_precedes(sender, lifecycle.world_rank) || history_backlog() >= BACKLOG_MAX_STEPS)
        return;
    next.position = history.recorded + (uint64_t)2 * STEPS_BETWEEN_ROUNDS;
    next.time = peers_clock() + 16 * SHORTEST_PAUSE;
}

void catch_up_listen(void)
{
    channel_listen(TOPIC_BACKLOG_REQUEST, on_request);
    channel_listen(TOPIC_BACKLOG, on_backlog);
    channel_listen(TOPIC_CAUGHT_UP, on_caught_up);
}
