#include "checks/deadlock/polling.h"

#include "base/lock.h"
#include "checks/deadlock/hints.h"
#include "checks/deadlock/operations.h"
#include "checks/deadlock/progress.h"
#include "checks/deadlock/proof.h"
#include "state/replay/step.h"
#include "state/thread.h"

#include <sys/time.h>

enum { MAX_POLLS_DESCRIBED = 8 };

static const double SHORTEST_SILENCE = 1; /* after which a thread has stopped polling */

struct poller {
    const struct thread *thread;
    struct poller *next;

    /* The thread's own. A window is the time from one tick to the next. */
    unsigned tick, asked;
    struct progress progress;
    struct wait_edges draft;
    uint64_t drafted[MAX_POLLS_DESCRIBED];
    int draft_count;
    bool is_drafting;

    /* Guarded by `lock`. */
    double since, seen_at; /* the first is 0 unless it polls */
    uint64_t polls_since;
    unsigned described;
    struct byte_buffer state;
};

static struct lock lock;
static struct poller *pollers;
static _Thread_local struct poller *own;
static atomic_uint tick = 1, asked;

static struct poller *find(const struct thread *thread)
{
    struct poller *poller = pollers;
    while (poller && poller->thread != thread)
        poller = poller->next;
    return poller;
}

/* A thread's record serves later threads, and so does this. */
static NOINLINE struct poller *find_or_add(const struct thread *thread)
{
    lock_acquire(&lock);
    if (!(own = find(thread)) && (own = calloc(1, sizeof *own))) {
        own->thread = thread;
        own->next = pollers;
        pollers = own;
    }
    lock_release(&lock);
    return own;
}

static void drop_draft(struct poller *poller)
{
    byte_buffer_free(&poller->draft.chunks);
    poller->draft = (struct wait_edges){0};
    poller->draft_count = 0;
    poller->is_drafting = false;
}

static void end_spell(struct poller *poller)
{
    poller->since = 0;
    poller->polls_since = 0;
    byte_buffer_free(&poller->state);
    drop_draft(poller);
}

static NOINLINE void close_window(struct poller *poller, const struct call *call)
{
    uint64_t polls = poller->progress.polls;
    bool has_progressed = progress_close_window(&poller->progress, call) || replay_has_failed_poll;
    replay_has_failed_poll = false;
    double now = seconds_now();
    lock_acquire(&lock);
    if (has_progressed)
        end_spell(poller);
    else if (!poller->since)
        poller->since = poller->seen_at;
    poller->polls_since += has_progressed ? 0 : polls;
    poller->seen_at = now;
    /* A loop that sleeps for long could not describe itself in time when it is asked. */
    poller->is_drafting = !has_progressed && (poller->is_drafting || !poller->state.size);
    lock_release(&lock);
    poller->tick = PEEK(tick);
}

static void publish(struct poller *poller)
{
    operations_list_requests(&poller->draft.chunks);
    operations_list_messages(&poller->draft.chunks);
    lock_acquire(&lock);
    byte_buffer_swap(&poller->state, &poller->draft.chunks);
    poller->described = poller->asked;
    lock_release(&lock);
    drop_draft(poller);
}

/* Whether the loop has come round to a poll that is in the draft. If not, lists it. */
static bool has_come_round(struct poller *poller, struct call *call)
{
    const struct completion *completion = (const struct completion *)call;
    const struct transfer *probe = (const struct transfer *)call;
    uint64_t key = call_stack(call)->hash;
    if (call->function->descriptor == DESCRIPTOR_COMPLETION)
        key = hash_pair(key, HANDLE_VALUE(completion->handles[0]));
    else if (call->function->descriptor == DESCRIPTOR_TRANSFER)
        key = hash_pair(hash_pair(key, (uint64_t)probe->source), (uint64_t)probe->receive_tag);
    for (int i = 0; i < poller->draft_count; i++)
        if (poller->drafted[i] == key)
            return true;
    if (poller->draft_count == MAX_POLLS_DESCRIBED)
        return true;
    poller->drafted[poller->draft_count++] = key;
    return false;
}

/* Each poll of the loop is an alternative. */
static NOINLINE void draft(struct poller *poller, struct wait *wait)
{
    struct wait_edges *edges = &poller->draft;
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    peers_lock();
    if (has_come_round(poller, wait->call)) {
        publish(poller);
    } else {
        wait_state_add_call(edges, wait->call, MANNER_POLLING, 0);
        if (wait->list_wait_edges)
            wait->list_wait_edges(wait, edges);
        if (!edges->count_in_alternative)
            hints_add_edges(edges, wait->call);
        wait_edges_add_alternative(edges);
    }
    peers_unlock();
    getrusage(RUSAGE_THREAD, &after);
    timersub(&after.ru_utime, &before.ru_utime, &after.ru_utime);
    timeradd(&poller->progress.usage.ru_utime, &after.ru_utime, &poller->progress.usage.ru_utime);
}

bool polling_note(struct wait *wait)
{
    const struct call *call = wait->call;
    struct poller *poller =
        LIKELY(own && own->thread == call->thread) ? own : find_or_add(call->thread);
    if (UNLIKELY(!poller))
        return false;
    progress_note_poll(&poller->progress, call);
    bool has_ticked = poller->tick != PEEK(tick);
    if (UNLIKELY(has_ticked))
        close_window(poller, call);
    if (UNLIKELY(poller->asked != PEEK(asked))) {
        poller->asked = PEEK(asked);
        poller->is_drafting = poller->since;
    }
    if (UNLIKELY(poller->is_drafting))
        draft(poller, wait);
    return has_ticked;
}

void polling_tick(void)
{
    tick++;
}

static struct polling judge(const struct poller *poller)
{
    if (!poller || !poller->since || !poller->state.size || poller->thread->has_ended)
        return (struct polling){0};
    double seconds = poller->seen_at - poller->since;
    double rate = (double)poller->polls_since / seconds;
    if (seconds_now() - poller->seen_at > SHORTEST_SILENCE + 2 / rate)
        return (struct polling){0};
    return (struct polling){seconds, poller->since, rate};
}

struct polling polling_of(const struct thread *thread)
{
    lock_acquire(&lock);
    struct polling polling = judge(find(thread));
    lock_release(&lock);
    return polling;
}

void polling_ask(void)
{
    tick++; /* there has been none while the watcher asked other ranks */
    asked++;
}

bool polling_is_described(void)
{
    bool is_described = true;
    lock_acquire(&lock);
    for (const struct poller *poller = pollers; poller; poller = poller->next)
        is_described &= !poller->since || poller->described == asked;
    lock_release(&lock);
    return is_described;
}

bool polling_describe(struct wait_edges *edges)
{
    bool has_any = false;
    lock_acquire(&lock);
    for (struct poller *poller = pollers; poller; poller = poller->next) {
        double seconds = judge(poller).seconds;
        if (!seconds)
            continue;
        for (struct blocked_call *call = NULL;
             (call = (struct blocked_call *)chunk_next_tagged(&poller->state, STATE_CALL, call));)
            call->seconds = seconds;
        wait_state_append(edges, &poller->state);
        has_any = true;
    }
    lock_release(&lock);
    return has_any;
}
