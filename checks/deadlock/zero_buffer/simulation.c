#include "checks/deadlock/zero_buffer/simulation.h"

#include "report/rank.h"
#include "state/messages/posted.h"

#include <utlist.h>

/* After this long, MPI_Finalize skips the steps from call sites that were simulated before. */
static const double REPEATS_TIME_LIMIT = 3;
static const double THROTTLE_TIME = 0.002;

/* A request, if either of the awaited fields is set; else the reply. See struct peer. */
struct progress_message {
    uint64_t position;
    uint64_t awaited_position, awaited_message;
    uint64_t received_below, received_too;
};

static struct peer *askers;
static uint64_t asked_for_step; /* its position, plus 1 */
static VECTOR(const struct stack *) buffered_sites;
bool simulation_has_buffered_sites;
bool simulation_is_finishing;

void simulation_buffer_sends_from(const struct stack *stack)
{
    PEERS_PUSH(&buffered_sites, stack);
    simulation_has_buffered_sites = true;
}

bool simulation_counts_as_buffered(const struct step *step)
{
    VECTOR_EACH (stack, &buffered_sites)
        if (*stack == step->stack)
            return step_did_not_wait(step->kind);
    return false;
}

static COLD void give_up_for_threads(void)
{
    static bool has_told;
    if (!has_told && history_lag() > 0) {
        has_told = true;
        rank_note_limit(RULES(RULE_POTENTIAL_DEADLOCK), "potential-deadlock on some ranks",
                        "they call MPI from several threads");
    }
    history_skip_all();
}

const struct step *simulation_stuck_step(void)
{
    if (!rule_enabled(RULE_POTENTIAL_DEADLOCK))
        history_skip_all();
    /* Threads interleave by chance, so their history is not an order that the program dictates. */
    if (peers_have_seen_threads())
        give_up_for_threads();
    frees_advance(simulation_is_finishing);
    for (; history.simulated < history.recorded; history.simulated++) {
        const struct step *step = history_step(history.simulated);
        if (!simulation_can_pass(step))
            return step->kind == STEP_UNPAIRED_RECEIVE ? NULL : step;
    }
    return NULL;
}

/* The program may leave a receive pending for long after its message has come. */
uint64_t simulation_posting_for(const struct arrival *arrival)
{
    const struct send_record *record = &arrival->record;
    if (simulation_is_finishing || record->is_partitioned)
        return 0;
    if (arrival->prev_alike->next_alike) /* an earlier message has the same envelope */
        return POSITION_UNKNOWN;
    const struct posted_receive *receive =
        posted_may_take(record->context, arrival->sender, record->tag);
    return receive && !receive->is_wildcard && !receive->may_be_cancelled ? receive->posted_at
                                                                          : POSITION_UNKNOWN;
}

static uint64_t find_posting_in_history(const struct peer *peer, uint64_t message)
{
    for (uint64_t position = history.simulated; position < history.recorded; position++) {
        const struct step *step = history_step(position);
        if (step->kind == STEP_RECEIVE && step->peer == peer->rank && step->message == message)
            return step->posted_at;
    }
    return 0;
}

/* The position at which the receive for a peer's message is posted; 0 if the simulation has
 * passed it. */
static uint64_t find_posting(struct peer *peer, uint64_t message)
{
    const struct postings *postings = &peer->messages.postings;
    const struct arrival *arrival = pairing_find_numbered(peer, message);
    uint64_t position = 0;
    if (arrival)
        position = simulation_posting_for(arrival);
    else if (message > postings->dropped && message <= postings->count)
        position = *postings_slot(postings, message);
    else if (postings_has_late(postings, history.simulated) && message >= postings->lowest_late)
        position = find_posting_in_history(peer, message);
    return position > history.simulated ? position : 0;
}

uint64_t simulation_lowest_paired_ahead(struct peer *peer)
{
    struct postings *postings = &peer->messages.postings;
    postings_trim(postings, history.simulated, simulation_is_finishing);
    return postings_has_late(postings, history.simulated) ? postings->lowest_late
                                                          : postings->dropped + 1;
}

/* The peer's first message whose posting may still be ahead. */
static uint64_t lowest_ahead(struct peer *peer)
{
    uint64_t message = simulation_lowest_paired_ahead(peer);
    const struct arrival *oldest = simulation_is_finishing ? NULL : peer->messages.arrivals;
    return oldest && oldest->number < message ? oldest->number : message;
}

bool simulation_blocks(int peer, const struct step *step)
{
    uint64_t position =
        step_is_send(step->kind) ? find_posting(peer_of(peer), step->message) : step->peer_position;
    return position != POSITION_UNKNOWN && position > history.simulated;
}

static bool try_to_reply(struct peer *peer)
{
    if (peer->simulation.awaited_position > history.simulated)
        return false;
    struct progress_message reply = {.position = history.simulated,
                                     .received_too = peer->simulation.awaited_message};
    uint64_t posted_at = reply.received_too ? find_posting(peer, reply.received_too) : 0;
    if (posted_at) {
        peer->simulation.awaited_position = posted_at == POSITION_UNKNOWN ? 0 : posted_at;
        return false;
    }
    if (reply.received_too)
        reply.received_below = lowest_ahead(peer);
    channel_send(peer->rank, TOPIC_SIMULATION, &reply, sizeof reply);
    return true;
}

static void ask_about(const struct step *step)
{
    if (asked_for_step == history.simulated + 1)
        return;
    asked_for_step = history.simulated + 1;
    struct progress_message request = {
        .position = history.simulated,
        .awaited_position = step_is_send(step->kind) ? 0 : step->peer_position,
        .awaited_message = step_is_send(step->kind) ? step->message : 0};
    channel_send(step->peer, TOPIC_SIMULATION, &request, sizeof request);
}

/* A message for each step cannot keep up with a tight loop, and would only slow it down. */
static bool is_throttled(double now)
{
    static double until;
    if (wait_list || history_lag() <= SIMULATION_SHORT_LAG)
        return false;
    if (now < until)
        return true;
    until = now + THROTTLE_TIME;
    return false;
}

/* The receiver of a send may compute for so long that our history overflows. It is better to take
 * that one send as buffered than to skip the many steps behind it. */
static bool blocks_too_many(const struct step *step)
{
    static uint64_t position, recorded_then;
    if (position != history.simulated) {
        position = history.simulated;
        recorded_then = history.recorded;
    }
    return step_did_not_wait(step->kind) && history_lag() > history_limit() / 4 * 3 &&
           history.recorded - recorded_then > history_limit() / 32;
}

const struct step *simulation_advance(double now)
{
    const struct step *step = simulation_stuck_step();
    if (step && blocks_too_many(step)) {
        history_note_skipped();
        history.simulated++;
        step = simulation_stuck_step();
    }
    if (is_throttled(now))
        step = NULL;
    if (step)
        ask_about(step);
    for (struct peer **link = &askers; *link;) {
        struct peer *peer = *link;
        peer->simulation.is_listed = !try_to_reply(peer);
        if (peer->simulation.is_listed)
            link = &peer->simulation.next_listed;
        else
            *link = peer->simulation.next_listed;
    }
    return step;
}

void simulation_on_progress(int sender, const void *bytes, size_t size)
{
    (void)size;
    const struct progress_message *message = bytes;
    struct peer *peer = peer_of(sender);
    history_note_mark(peer, (struct history_mark){message->position, true});
    if (message->received_too) {
        peer->simulation.received_below = message->received_below;
        peer->simulation.received_too = message->received_too;
    }
    if (!message->awaited_position && !message->awaited_message)
        return;
    peer->simulation.awaited_position = message->awaited_position;
    peer->simulation.awaited_message = message->awaited_message;
    if (!peer->simulation.is_listed)
        LL_PREPEND2(askers, peer, simulation.next_listed);
    peer->simulation.is_listed = true;
}

bool simulation_is_through(struct wait *wait)
{
    if (wait->started_at && history_lag() > SIMULATION_SHORT_LAG &&
        seconds_now() - wait->started_at > REPEATS_TIME_LIMIT)
        history_skip_repeats();
    return history.simulated == history.recorded;
}

void simulation_end(void)
{
    if (history_lag() > 0)
        history_note_skipped();
    history_skip_all();
}
