#include "checks/matching/deadlock/backlog.h"

#include "checks/matching/deadlock/replay.h"
#include "state/transport/peer.h"

enum { MAX_ARRIVALS_LISTED = 256 };

static void add_posting(struct byte_buffer *byte_buffer, int sender, uint64_t message,
                        uint64_t position)
{
    struct backlog_posting *posting = byte_buffer_extend(byte_buffer, sizeof *posting);
    *posting = (struct backlog_posting){message, position, sender};
}

/* A receive whose message is not known yet ends what others can go through. */
static uint64_t find_end(void)
{
    uint64_t end = history.replayed;
    while (end < history.recorded && end - history.replayed < BACKLOG_MAX_STEPS &&
           (history_step(end)->kind != STEP_UNPAIRED_RECEIVE || replay_can_pass(history_step(end))))
        end++;
    return end;
}

static void list_arrivals(struct byte_buffer *byte_buffer, struct peer *peer)
{
    const struct arrival *arrival = peer->ledger.arrivals;
    for (int left = MAX_ARRIVALS_LISTED; arrival && left > 0; left--, arrival = arrival->next)
        add_posting(byte_buffer, peer->rank, arrival->number, replay_posting_for(arrival));
    peer->replay.first_unlisted = arrival ? arrival->number : peer->ledger.arrived_count + 1;
}

/* Goes backwards, to know at each step whether a wildcard receive is pending there. */
static void list_steps(struct byte_buffer *byte_buffer, uint64_t end)
{
    uint64_t first_wildcard = POSITION_UNKNOWN;
    for (uint64_t position = history.recorded; position-- > history.replayed;) {
        const struct step *step = history_step(position);
        if (step->is_wildcard && step->posted_at < first_wildcard)
            first_wildcard = step->posted_at;
        if (step->kind == STEP_RECEIVE && position < end)
            add_posting(byte_buffer, step->peer, step->message, step->posted_at);
        else if (step->kind == STEP_RECEIVE &&
                 step->message < peer_of(step->peer)->replay.first_unlisted)
            peer_of(step->peer)->replay.first_unlisted = step->message;
        if (position >= end)
            continue;
        ((struct backlog *)byte_buffer->bytes)->steps[position - history.replayed] =
            (struct backlog_step){
                .awaited = step_is_send(step->kind) ? step->message : step->peer_position,
                .peer = step->peer,
                .kind = replay_can_pass(step) ? STEP_NOTHING : step->kind,
                .is_doubtful = step->is_by_chance || position < history.doubted_until ||
                               first_wildcard <= position};
    }
}

void backlog_pack(struct byte_buffer *byte_buffer)
{
    replay_stuck_step();
    uint64_t end = find_end();
    uint32_t step_count = (uint32_t)(end - history.replayed);
    size_t postings_start = sizeof(struct backlog) + step_count * sizeof(struct backlog_step);
    byte_buffer_extend(byte_buffer, postings_start);
    for (struct peer *peer = peer_first(); peer; peer = peer->next)
        list_arrivals(byte_buffer, peer);
    list_steps(byte_buffer, end);
    for (const struct peer *peer = peer_first(); peer; peer = peer->next)
        if (peer->ledger.arrived_count > 0)
            add_posting(byte_buffer, peer->rank, 0, peer->replay.first_unlisted);
    *(struct backlog *)byte_buffer->bytes = (struct backlog){
        history.replayed, step_count,
        (uint32_t)((byte_buffer->size - postings_start) / sizeof(struct backlog_posting))};
}
