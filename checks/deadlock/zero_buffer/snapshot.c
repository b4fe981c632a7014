#include "checks/deadlock/zero_buffer/joint.h"

#include <sys/param.h>

enum { MAX_STRAGGLERS = 1 << 15, MAX_RECENT = 2 * SNAPSHOT_MAX_STEPS };

static snapshot_offset offset_of(uint64_t position)
{
    if (position <= history.simulated)
        return 0;
    return position == POSITION_UNKNOWN ? OFFSET_UNKNOWN
                                        : (snapshot_offset)(position - history.simulated);
}

static void list_postings(struct byte_buffer *buffer, struct peer *peer)
{
    const struct postings *table = &peer->messages.postings;
    struct snapshot_postings head = {.posted_below = simulation_lowest_paired_ahead(peer)};
    head.first_recent = table->dropped + 1;
    head.recent_count = (uint32_t)MIN(table->count - table->dropped, MAX_RECENT);
    size_t begin = chunk_begin(buffer, peer->rank), head_at = buffer->size;
    byte_buffer_extend(buffer, sizeof head);

    const struct arrival *arrival = simulation_is_finishing ? NULL : peer->messages.arrivals;
    for (; arrival && arrival->number < head.first_recent; arrival = arrival->next) {
        if (head.straggler_count == MAX_STRAGGLERS) {
            head.posted_below = MIN(head.posted_below, arrival->number);
            break;
        }
        struct snapshot_straggler *straggler = byte_buffer_extend(buffer, sizeof *straggler);
        *straggler = (struct snapshot_straggler){arrival->number,
                                                 offset_of(simulation_posting_for(arrival))};
        head.straggler_count++;
    }
    snapshot_offset *recent = byte_buffer_extend(buffer, head.recent_count * sizeof *recent);
    for (uint32_t i = 0; i < head.recent_count; i++) {
        uint64_t slot = *postings_slot(table, head.first_recent + i);
        arrival = postings_arrival(slot);
        recent[i] = offset_of(arrival ? simulation_posting_for(arrival) : slot);
    }
    memcpy(buffer->bytes + head_at, &head, sizeof head);
    chunk_end(buffer, begin);
}

/* Marks the steps at which a wildcard receive is pending. Returns NULL if there is none. */
static bool *find_pending_wildcards(uint64_t end)
{
    if (history.last_timing_dependent <= history.simulated)
        return NULL;
    bool *is_pending = peers_allocate(end - history.simulated);
    uint64_t first_posting = POSITION_UNKNOWN;
    for (uint64_t position = history.last_timing_dependent; position-- > history.simulated;) {
        const struct step *step = history_step(position);
        if (step->is_wildcard && step->posted_at < first_posting)
            first_posting = step->posted_at;
        if (position < end)
            is_pending[position - history.simulated] = first_posting <= position;
    }
    return is_pending;
}

/* Whether the entry can stand for this step too. */
static bool continues(const struct snapshot_step *entry, const struct step *step, bool is_uncertain)
{
    if (entry->kind != step->kind || entry->peer != step->peer)
        return false;
    if (!step_is_send(step->kind))
        return step->peer_position <= entry->awaited;
    return step->message == entry->awaited + entry->count && entry->is_uncertain == is_uncertain;
}

/* Another rank cannot simulate a receive whose message is not known yet, so we stop before one. */
static void list_steps(struct snapshot *snapshot, uint64_t end)
{
    bool *has_wildcard = find_pending_wildcards(end);
    struct snapshot_step *next = snapshot->entries;
    uint64_t first = history.simulated, position = first;
    for (; position < end; position++) {
        const struct step *step = history_step(position);
        bool is_uncertain = step->depends_on_timing || position < history.uncertain_until ||
                            (has_wildcard && has_wildcard[position - first]);
        bool is_passed = simulation_can_pass(step);
        if (!is_passed && step->kind == STEP_UNPAIRED_RECEIVE)
            break;
        if (position > first &&
            (is_passed ? !step_is_send(next[-1].kind) : continues(&next[-1], step, is_uncertain)))
            next[-1].count++;
        else
            *next++ = (struct snapshot_step){is_passed                  ? 0
                                             : step_is_send(step->kind) ? step->message
                                                                        : step->peer_position,
                                             step->peer, 1, is_passed ? STEP_NOTHING : step->kind,
                                             is_uncertain};
    }
    free(has_wildcard);
    *snapshot = (struct snapshot){first, (uint32_t)(position - first),
                                  (uint32_t)(next - snapshot->entries)};
}

struct byte_buffer snapshot_write(void)
{
    struct byte_buffer buffer = {0};
    simulation_stuck_step();
    uint64_t step_count = MIN(history_lag(), SNAPSHOT_MAX_STEPS);
    struct snapshot *snapshot =
        byte_buffer_extend(&buffer, sizeof *snapshot + step_count * sizeof *snapshot->entries);
    list_steps(snapshot, history.simulated + step_count);
    buffer.size = sizeof *snapshot + snapshot->entry_count * sizeof *snapshot->entries;
    for (struct peer *peer = peer_list; peer; peer = peer->next)
        if (peer->messages.postings.count > 0)
            list_postings(&buffer, peer);
    return buffer;
}
