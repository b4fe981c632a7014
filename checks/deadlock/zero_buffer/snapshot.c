#include "checks/deadlock/zero_buffer/joint.h"

enum { MAX_ARRIVALS_LISTED = 256 };

static void add_posting(struct byte_buffer *buffer, int sender, uint64_t message, uint64_t position)
{
    struct snapshot_posting *posting = byte_buffer_extend(buffer, sizeof *posting);
    *posting = (struct snapshot_posting){message, position, sender};
}

/* Another rank cannot simulate a receive whose message is not known yet, so we stop before one. */
static uint64_t find_end(void)
{
    uint64_t end = history.simulated;
    while (end < history.recorded && end - history.simulated < SNAPSHOT_MAX_STEPS &&
           (history_step(end)->kind != STEP_UNPAIRED_RECEIVE ||
            simulation_can_pass(history_step(end))))
        end++;
    return end;
}

static void list_arrivals(struct byte_buffer *buffer, struct peer *peer)
{
    const struct arrival *arrival = peer->messages.arrivals;
    for (int left = MAX_ARRIVALS_LISTED; arrival && left > 0; left--, arrival = arrival->next)
        add_posting(buffer, peer->rank, arrival->number, simulation_posting_for(arrival));
    peer->simulation.first_unlisted = arrival ? arrival->number : peer->messages.arrived_count + 1;
}

/* Goes backwards, to know at each step whether a wildcard receive is pending there. */
static void list_steps(struct byte_buffer *buffer, uint64_t end)
{
    uint64_t first_wildcard = POSITION_UNKNOWN;
    for (uint64_t position = history.recorded; position-- > history.simulated;) {
        const struct step *step = history_step(position);
        if (step->is_wildcard && step->posted_at < first_wildcard)
            first_wildcard = step->posted_at;
        if (step->kind == STEP_RECEIVE && position < end)
            add_posting(buffer, step->peer, step->message, step->posted_at);
        else if (step->kind == STEP_RECEIVE &&
                 step->message < peer_of(step->peer)->simulation.first_unlisted)
            peer_of(step->peer)->simulation.first_unlisted = step->message;
        if (position >= end)
            continue;
        ((struct snapshot *)buffer->bytes)->steps[position - history.simulated] =
            (struct snapshot_step){
                .awaited = step_is_send(step->kind) ? step->message : step->peer_position,
                .peer = step->peer,
                .kind = simulation_can_pass(step) ? STEP_NOTHING : step->kind,
                .is_uncertain = step->depends_on_timing || position < history.uncertain_until ||
                                first_wildcard <= position};
    }
}

struct byte_buffer snapshot_write(void)
{
    struct byte_buffer result = {0}, *buffer = &result;
    simulation_stuck_step();
    uint64_t end = find_end();
    uint32_t step_count = (uint32_t)(end - history.simulated);
    size_t postings_start = sizeof(struct snapshot) + step_count * sizeof(struct snapshot_step);
    byte_buffer_extend(buffer, postings_start);
    for (struct peer *peer = peer_list; peer; peer = peer->next)
        list_arrivals(buffer, peer);
    list_steps(buffer, end);
    for (const struct peer *peer = peer_list; peer; peer = peer->next)
        if (peer->messages.arrived_count > 0)
            add_posting(buffer, peer->rank, 0, peer->simulation.first_unlisted);
    *(struct snapshot *)buffer->bytes = (struct snapshot){
        history.simulated, step_count,
        (uint32_t)((buffer->size - postings_start) / sizeof(struct snapshot_posting))};
    return result;
}
