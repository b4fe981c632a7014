#include "checks/matching/deadlock/replay.h"

#include "checks/matching/deadlock/potential.h"
#include "report/rank.h"
#include "state/messages/posted.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <utlist.h>

/* For how long MPI_Finalize waits for steps that repeat earlier ones, and for any. */
static const double REPEATS_TIME_LIMIT = 3, FINISH_TIME_LIMIT = 8;

static const double REST_TIME = 0.002;

/* A request to be told, if either of the awaited fields is set. Else the telling. */
struct replay_message {
    uint64_t position;
    uint64_t awaited_position, awaited_message;
    uint64_t received_below, received_too;
};

static struct peer *askers;
static uint64_t asked_for_step; /* its position, plus 1 */
static bool is_finishing;

bool replay_can_pass(const struct step *step)
{
    if (step->kind == STEP_NOTHING || step->kind == STEP_UNPAIRED_RECEIVE)
        return step->kind == STEP_NOTHING || is_finishing;
    const struct peer *peer = peer_of(step->peer);
    if (!step_is_send(step->kind))
        return peer->replay.position >= step->peer_position;
    return step->message < peer->replay.received_below ||
           step->message == peer->replay.received_too || potential_is_excused(step);
}

static COLD void give_up_for_threads(void)
{
    static bool has_told;
    if (!has_told && history_backlog() > 0) {
        has_told = true;
        rank_note_limit(RULES(RULE_POTENTIAL_DEADLOCK), "potential-deadlock on some ranks",
                        "they call MPI from several threads");
    }
    history_skip_all();
}

const struct step *replay_stuck_step(void)
{
    if (!rule_enabled(RULE_POTENTIAL_DEADLOCK))
        history_skip_all();
    /* Threads interleave by chance, so their history is not an order that the program dictates. */
    if (peers_have_seen_threads())
        give_up_for_threads();
    for (; history.replayed < history.recorded; history.replayed++) {
        const struct step *step = history_step(history.replayed);
        if (!replay_can_pass(step))
            return step->kind == STEP_UNPAIRED_RECEIVE ? NULL : step;
    }
    return NULL;
}

/* The program may leave a receive pending for long after its message has come. */
uint64_t replay_posting_for(const struct arrival *arrival)
{
    const struct send_record *record = &arrival->record;
    if (is_finishing || record->is_partitioned)
        return 0;
    const struct peer_group *group = peer_group_find(record->context);
    const struct posted_receive *receive =
        group ? posted_may_take(group, arrival->sender, record->tag) : NULL;
    return receive && !receive->is_wildcard && !receive->may_be_cancelled &&
                   ledger_find_arrival(record->context, arrival->sender, record->tag) == arrival
               ? receive->posted_at
               : POSITION_UNKNOWN;
}

/* The position at which the receive for a peer's message is posted; 0 if that is behind us. Lowers
 * `*lowest_ahead` to the first message of which that cannot be said. */
static uint64_t find_posting(const struct peer *peer, uint64_t message, uint64_t *lowest_ahead)
{
    const struct arrival *arrival = is_finishing ? NULL : peer->ledger.arrivals;
    *lowest_ahead = arrival ? arrival->number : peer->ledger.arrived_count + 1;
    while (arrival && arrival->number < message)
        arrival = arrival->next;
    uint64_t posted_at = arrival && arrival->number == message ? replay_posting_for(arrival) : 0;
    if (posted_at > history.replayed)
        return posted_at;

    posted_at = 0;
    for (uint64_t position = history.replayed; position < history.recorded; position++) {
        const struct step *step = history_step(position);
        if (step->kind != STEP_RECEIVE || step->peer != peer->rank ||
            step->posted_at <= history.replayed)
            continue;
        if (step->message == message)
            posted_at = step->posted_at;
        if (step->message < *lowest_ahead)
            *lowest_ahead = step->message;
    }
    return posted_at;
}

bool replay_holds_up(int peer, const struct step *step)
{
    uint64_t unused;
    uint64_t position = step_is_send(step->kind)
                            ? find_posting(peer_of(peer), step->message, &unused)
                            : step->peer_position;
    return position != POSITION_UNKNOWN && position > history.replayed;
}

static bool try_to_tell(struct peer *peer)
{
    if (peer->replay.awaited_position > history.replayed)
        return false;
    struct replay_message telling = {.position = history.replayed,
                                     .received_too = peer->replay.awaited_message};
    uint64_t posted_at = telling.received_too
                             ? find_posting(peer, telling.received_too, &telling.received_below)
                             : 0;
    if (posted_at) {
        peer->replay.awaited_position = posted_at == POSITION_UNKNOWN ? 0 : posted_at;
        return false;
    }
    channel_send(peer->rank, TOPIC_REPLAY, &telling, sizeof telling);
    return true;
}

static void ask_about(const struct step *step)
{
    if (asked_for_step == history.replayed + 1)
        return;
    asked_for_step = history.replayed + 1;
    struct replay_message request = {
        .position = history.replayed,
        .awaited_position = step_is_send(step->kind) ? 0 : step->peer_position,
        .awaited_message = step_is_send(step->kind) ? step->message : 0};
    channel_send(step->peer, TOPIC_REPLAY, &request, sizeof request);
}

/* A message for each step cannot keep up with a tight loop, and would only slow it down. */
static bool is_resting(double now)
{
    static double until;
    if (wait_first() || history_backlog() <= REPLAY_SHORT_BACKLOG)
        return false;
    if (now < until)
        return true;
    until = now + REST_TIME;
    return false;
}

/* Its receiver may compute for longer than the history lasts. To take that one send as buffered
 * saves the steps behind it. */
static bool holds_up_too_many(const struct step *step)
{
    static uint64_t position, recorded_then;
    if (position != history.replayed) {
        position = history.replayed;
        recorded_then = history.recorded;
    }
    return step->kind == STEP_SEND && history_backlog() > history_limit() / 4 * 3 &&
           history.recorded - recorded_then > history_limit() / 32;
}

void replay_advance(double now)
{
    const struct step *step = replay_stuck_step();
    if (step && holds_up_too_many(step)) {
        history_note_skipped();
        history.replayed++;
        step = replay_stuck_step();
    }
    if (is_resting(now))
        step = NULL;
    if (step)
        ask_about(step);
    if (step && step->kind == STEP_SEND)
        potential_watch(step, now, is_finishing);
    for (struct peer **link = &askers; *link;) {
        struct peer *peer = *link;
        peer->replay.is_listed = !try_to_tell(peer);
        if (peer->replay.is_listed)
            link = &peer->replay.next_listed;
        else
            *link = peer->replay.next_listed;
    }
}

static void on_message(int sender, const void *bytes, size_t size)
{
    (void)size;
    const struct replay_message *message = bytes;
    struct peer *peer = peer_of(sender);
    history_note_mark(sender, (struct history_mark){message->position, true});
    if (message->received_too) {
        peer->replay.received_below = message->received_below;
        peer->replay.received_too = message->received_too;
    }
    if (!message->awaited_position && !message->awaited_message)
        return;
    peer->replay.awaited_position = message->awaited_position;
    peer->replay.awaited_message = message->awaited_message;
    if (!peer->replay.is_listed)
        LL_PREPEND2(askers, peer, replay.next_listed);
    peer->replay.is_listed = true;
}

void replay_listen(void)
{
    channel_listen(TOPIC_REPLAY, on_message);
    potential_listen();
}

static bool is_through(struct wait *wait)
{
    if (wait->started_at && history_backlog() > REPLAY_SHORT_BACKLOG &&
        peers_clock() - wait->started_at > REPEATS_TIME_LIMIT)
        history_skip_repeats();
    return history.replayed == history.recorded;
}

void replay_finish(struct call *call)
{
    is_finishing = true;
    wait_run(&(struct wait){.call = call, .is_over = is_through, .time_limit = FINISH_TIME_LIMIT});
    peers_lock();
    if (history_backlog() > 0)
        history_note_skipped();
    history_skip_all();
    peers_unlock();
}
