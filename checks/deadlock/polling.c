#include "checks/deadlock/polling.h"

#include "checks/deadlock/hints.h"
#include "checks/deadlock/operations.h"
#include "checks/deadlock/proof.h"
#include "report/flight/layout.h"
#include "state/lifecycle.h"
#include "state/objects/request.h"
#include "state/objects/table.h"
#include "state/thread.h"

#include <sys/resource.h>
#include <sys/time.h>

enum { MAX_POLLS_DESCRIBED = 8, VALGRIND_SLOWDOWN = 50 };

/* Processor time, in seconds, that a loop may use and still do no work. The first covers an
 * interpreter's loop, and the kernel's share is that of a library that polls sockets or yields. */
static const double TIME_PER_CALL = 10e-6, TIME_PER_REQUEST = 0.2e-6, TIME_PER_SLEEP = 200e-6;
static const double KERNEL_TIME_PER_CALL = 100e-6;
static const double SHORTEST_SILENCE = 1; /* after which a thread has stopped polling */

struct poller {
    const struct thread *thread;
    struct poller *next;

    /* The thread's own. A window is the time from one tick to the next. */
    unsigned tick, asked;
    bool has_communicated;
    uint64_t position; /* in its flight recorder */
    uint64_t polls, requests, signature;
    int most_complete;
    struct rusage usage;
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
static NOINLINE struct poller *enrol(const struct thread *thread)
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

static bool communicates(const struct function *function)
{
    return function->descriptor != DESCRIPTOR_GENERAL || function->flags & FUNCTION_COLLECTIVE ||
           function->id == FN_Pready || function->id == FN_Pready_range ||
           function->id == FN_Pready_list;
}

/* The recorder's ring has all calls but tests, probes and queries. */
static void read_other_calls(struct poller *poller, const struct flight_thread *flight)
{
    poller->has_communicated |= flight->position - poller->position > FLIGHT_RING_LENGTH;
    for (uint64_t at = poller->position; at < flight->position && !poller->has_communicated; at++)
        poller->has_communicated = communicates(flight->calls[at % FLIGHT_RING_LENGTH].function);
    poller->position = flight->position;
}

__attribute__((no_sanitize("thread"))) static void count_if_pending(struct object *object,
                                                                    void *count)
{
    const struct request *request = (const struct request *)object;
    *(uint64_t *)count += object->kind == OBJECT_REQUEST && object->copies && request->is_active &&
                          !request->is_known_complete;
}

/* Changes when a request completes, a message arrives, or another thread makes a call. So a test
 * that succeeds need not tell us. */
static uint64_t sign_progress(const struct poller *poller)
{
    uint64_t pending = 0, others = 0;
    lock_acquire(&table_lock);
    table_visit(count_if_pending, &pending);
    lock_release(&table_lock);
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        if (thread != poller->thread)
            others += __atomic_load_n(&thread->flight->position, __ATOMIC_RELAXED);
    peers_lock();
    uint64_t stamp = pairing_last_stamp;
    peers_unlock();
    return hash_pair(hash_pair(pending, others), stamp);
}

/* MPI_Testall fails until its last request is complete. */
static int count_complete(const struct call *call)
{
    const struct completion *completion = (const struct completion *)call;
    if (call->function->descriptor != DESCRIPTOR_COMPLETION || completion->scope != SCOPE_ALL)
        return 0;
    int count = 0;
    MPI_Status status;
    for (int i = 0; i < completion->count; i++)
        count += completion->requests[i] && completion->requests[i]->is_plain &&
                 peers_peek(completion->handles[i], &status);
    return count;
}

static double seconds_between(struct timeval from, struct timeval to)
{
    return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) * 1e-6;
}

static bool has_worked(struct poller *poller)
{
    struct rusage before = poller->usage, *now = &poller->usage;
    getrusage(RUSAGE_THREAD, now);
    double polls = (double)poller->polls;
    double sleeps = (double)(now->ru_nvcsw - before.ru_nvcsw);
    double idle = polls * TIME_PER_CALL + (double)poller->requests * TIME_PER_REQUEST +
                  (sleeps < polls ? sleeps : polls) * TIME_PER_SLEEP;
    if (lifecycle.is_under_valgrind)
        idle *= VALGRIND_SLOWDOWN;
    return seconds_between(before.ru_utime, now->ru_utime) > idle ||
           seconds_between(before.ru_stime, now->ru_stime) > idle + polls * KERNEL_TIME_PER_CALL;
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
    bool gets_on = has_worked(poller) || poller->has_communicated;
    if (!gets_on) {
        uint64_t signature = sign_progress(poller);
        int complete = count_complete(call);
        gets_on = signature != poller->signature || complete > poller->most_complete;
        poller->signature = signature;
        poller->most_complete = gets_on ? complete : poller->most_complete;
        getrusage(RUSAGE_THREAD, &poller->usage); /* that was our work */
    }
    double now = peers_clock();
    lock_acquire(&lock);
    if (gets_on)
        end_spell(poller);
    else if (!poller->since)
        poller->since = poller->seen_at;
    poller->polls_since += gets_on ? 0 : poller->polls;
    poller->seen_at = now;
    /* A loop that sleeps for long could not describe itself in time when it is asked. */
    poller->is_drafting = !gets_on && (poller->is_drafting || !poller->state.size);
    lock_release(&lock);
    poller->tick = PEEK(tick);
    poller->polls = poller->requests = 0;
    poller->has_communicated = false;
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
    timeradd(&poller->usage.ru_utime, &after.ru_utime, &poller->usage.ru_utime);
}

bool polling_note(struct wait *wait)
{
    const struct call *call = wait->call;
    struct poller *poller = LIKELY(own && own->thread == call->thread) ? own : enrol(call->thread);
    if (UNLIKELY(!poller))
        return false;
    poller->polls++;
    if (call->function->descriptor == DESCRIPTOR_COMPLETION)
        poller->requests += ((const struct completion *)call)->count;
    if (poller->position != call->thread->flight->position)
        read_other_calls(poller, call->thread->flight);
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
    if (peers_clock() - poller->seen_at > SHORTEST_SILENCE + 2 / rate)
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
