#include "state/messages/history.h"

#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/messages/seen_set.h"
#include "state/transport/lock.h"

enum { FIRST_CAPACITY = 4096, UNCERTAIN_AFTER_SKIP = 2048 };

static struct step first_steps[FIRST_CAPACITY];

struct history history = {.capacity = FIRST_CAPACITY, .steps = first_steps};

static void skip_to(uint64_t position)
{
    for (uint64_t i = history.simulated; i < position && i < history.last_timing_dependent; i++)
        if (history_step(i)->depends_on_timing)
            history.uncertain_until = position + UNCERTAIN_AFTER_SKIP;
    history.simulated = position;
}

void history_skip_all(void)
{
    skip_to(history.recorded);
}

void history_note_skipped(void)
{
    rank_note_limit(RULES(RULE_POTENTIAL_DEADLOCK), "potential-deadlock",
                    "its simulation fell too far behind the run, and skipped some calls");
}

void history_skip_repeats(void)
{
    uint64_t position =
        history.last_new_site > history.simulated ? history.simulated : history.recorded;
    while (position < history.recorded && !history_step(position)->is_new_site)
        position++;
    if (position == history.simulated)
        return;
    history_note_skipped();
    skip_to(position);
}

/* In a larger job the steps may have to be simulated with a message for each, which is slow. */
uint64_t history_limit(void)
{
    return lifecycle.world_size <= HISTORY_MAX_JOINT_RANKS ? 1 << 17 : 1 << 13;
}

static bool grow(void)
{
    uint64_t capacity = 2 * history.capacity;
    struct step *steps = capacity <= history_limit() ? malloc(capacity * sizeof *steps) : NULL;
    if (!steps)
        return false;
    for (uint64_t position = history.simulated; position < history.recorded; position++)
        steps[position % capacity] = *history_step(position);
    if (history.steps != first_steps)
        free(history.steps);
    history.steps = steps;
    history.capacity = capacity;
    history.kept_from = history.simulated;
    return true;
}

/* Steps from call sites that were seen before are the first to be skipped. */
COLD void history_make_room(void)
{
    if (grow())
        return;
    history_skip_repeats();
    if (history_lag() == history.capacity) {
        history_note_skipped();
        skip_to(history.simulated + 1);
    }
}

struct step *history_add_marker(enum step_kind kind, int peer)
{
    if (UNLIKELY(history_lag() == history.capacity))
        history_make_room();
    history.simulated += history_lag() == 0;
    history.tested_until += history.tested_until > history.recorded;
    struct step *step = history_step(history.recorded++);
    *step = (struct step){.peer = peer, .kind = (uint8_t)kind};
    return step;
}

void history_note_unseen(void)
{
    peers_lock();
    if (history.recorded > history.unseen_until)
        history.unseen_until = history.recorded;
    peers_unlock();
}

void history_note_always_unseen(void)
{
    peers_lock();
    history.unseen_until = UINT64_MAX;
    peers_unlock();
}

NOINLINE bool history_note_stack(const struct stack *stack)
{
    static struct seen_set stacks;
    history.recent_stacks[stack->hash % HISTORY_RECENT_STACKS] = stack;
    if (!seen_set_add(&stacks, stack->hash))
        return false;
    history.last_new_site = history.recorded;
    return true;
}

/* The libraries have nothing to wait for if all buffers are empty, so nobody hangs there. */
bool history_counts_collective(const struct call *call)
{
    for (int i = 0; i < call->buffer_count; i++)
        if (call->buffers[i]->counts.width || call->buffers[i]->count != 0)
            return true;
    return call->buffer_count == 0 || call->function->descriptor != DESCRIPTOR_COLLECTIVE;
}

void history_add_collective(struct call *call, int peer, struct history_mark mark)
{
    struct peer *member = peer_of(peer);
    history_note_mark(member, mark);
    if (member->simulation.position < mark.position && history_counts_collective(call)) {
        struct step *step = history_add(call, STEP_COLLECTIVE, peer);
        step->peer_position = mark.position;
        step->tag = 0;
    }
}
