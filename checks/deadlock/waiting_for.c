#include "checks/deadlock/waiting_for.h"

#include "base/fence.h"
#include "base/lock.h"
#include "base/own_memory.h"
#include "checks/deadlock/hints.h"
#include "checks/deadlock/operations.h"
#include "checks/deadlock/polling.h"
#include "checks/deadlock/proof.h"
#include "report/flight/layout.h"
#include "state/thread.h"
#include "symbols/stack_record.h"

#include <sys/param.h>
#include <unistd.h>

enum { MAX_REQUESTS_READ = 1024, MILLISECONDS_FOR_THREADS = 300, MAX_LISTED = 6 };

/* A longer gap between two ticks means that the job was suspended, which is no wait. */
static const double LONGEST_TICK = 2;

/* A wait state that a thread has left for the watcher. */
struct left_state {
    struct byte_buffer state;
    struct wait_summary summary;
    const struct thread *thread;
    uint64_t serial; /* of the request; or, if it was declared, the thread's count of calls */
};

struct call_copy {
    union {
        struct call call;
        struct transfer transfer;
        struct completion completion;
        struct window_sync sync;
        struct general general;
    };
    struct request *requests[MAX_REQUESTS_READ];
};

static struct lock lock; /* guards the next two */
static struct left_state served, declared;
static _Atomic uint64_t requested;
static watched_calls calls;

/* In our code. The watcher cannot take the list's lock, and needs only a hint. */
__attribute__((no_sanitize("thread"))) static bool is_any_waiting(void)
{
    return __atomic_load_n(&wait_list, __ATOMIC_RELAXED);
}

static void leave(struct left_state *slot, struct left_state left)
{
    lock_acquire(&lock);
    byte_buffer_free(&slot->state);
    *slot = left;
    lock_release(&lock);
}

void waiting_for_serve(void)
{
    struct left_state left = {.serial = PEEK(requested)};
    if (LIKELY(left.serial == served.serial))
        return;
    struct wait_edges edges = {0};
    left.summary.is_stuck = wait_state_write(&edges, true, &left.summary.activity);
    left.state = edges.chunks;
    leave(&served, left);
}

void waiting_for_declare(const struct call *call, struct byte_buffer *state, bool is_binding)
{
    leave(&declared, (struct left_state){
                         *state, {.is_stuck = is_binding}, call->thread, call->thread->call_count});
}

static bool is_still_there(const struct watched_call *watched)
{
    const struct thread *thread = watched->thread;
    return thread->current && thread->is_inside_mpi && !thread->has_ended &&
           thread->call_count == watched->call_count;
}

watched_calls *waiting_for_watch(double now)
{
    static double watched_at;
    double elapsed = now - watched_at < LONGEST_TICK ? now - watched_at : 0;
    watched_at = now;
    VECTOR_EACH (watched, &calls) {
        if (is_still_there(watched))
            watched->seconds += elapsed;
        else
            *watched = (struct watched_call){watched->thread, watched->thread->call_count,
                                             .reported_spell = watched->reported_spell};
    }
    /* New threads come first in their list. */
    const struct thread *newest = calls.count ? calls.items[calls.count - 1].thread : NULL;
    for (const struct thread *thread; (thread = thread_first()) != newest; newest = thread) {
        while (thread->next != newest)
            thread = thread->next;
        if (!VECTOR_PUSH(&calls, (struct watched_call){thread, .call_count = thread->call_count}))
            break;
    }
    return &calls;
}

/* The thread may leave the call, and end, at any moment. This cannot fault, and is true only if
 * what it has read was the call's. */
static bool read_of_call(const struct watched_call *watched, void *into, const void *from,
                         size_t size)
{
    ssize_t got = own_memory_read(into, from, size);
    fence_order_others_stores();
    return got == (ssize_t)size && is_still_there(watched);
}

static bool copy_call(const struct watched_call *watched, struct call_copy *copy)
{
    static const size_t sizes[] = {[DESCRIPTOR_TRANSFER] = sizeof(struct transfer),
                                   [DESCRIPTOR_COMPLETION] = sizeof(struct completion),
                                   [DESCRIPTOR_WINDOW_SYNC] = sizeof(struct window_sync),
                                   [DESCRIPTOR_GENERAL] = sizeof(struct general),
                                   [DESCRIPTOR_LOCAL_ACCESS] = 0};
    const struct call *call = watched->thread->current;
    struct completion *completion = &copy->completion;
    if (!watched->seconds || !read_of_call(watched, copy, call, sizeof *call))
        return false;
    enum descriptor descriptor = copy->call.function->descriptor;
    if (!read_of_call(watched, copy, call, sizes[descriptor]))
        return false;
    if (descriptor != DESCRIPTOR_COMPLETION || !completion->requests)
        return true;
    completion->count = MIN(completion->count, MAX_REQUESTS_READ);
    bool is_read = read_of_call(watched, copy->requests, completion->requests,
                                completion->count * sizeof(struct request *));
    completion->requests = copy->requests;
    return is_read;
}

static bool is_declared(const struct watched_call *watched)
{
    return declared.thread == watched->thread && declared.serial == watched->call_count;
}

bool waiting_for_is_provable(const struct watched_call *watched)
{
    static struct call_copy copy;
    if (is_any_waiting() || !copy_call(watched, &copy))
        return false;
    lock_acquire(&lock);
    bool is_binding = is_declared(watched) && declared.summary.is_stuck;
    lock_release(&lock);
    return is_binding || call_is(&copy.call, FN_Win_lock) || call_is(&copy.call, FN_Win_lock_all);
}

/* Most calls need no stack of their own. The flight recorder has just taken one. */
static const struct stack *sampled_stack(const struct watched_call *watched)
{
    const struct flight_sample *sample = &watched->thread->flight->sample;
    return sample->moment.call == watched->call_count && sample->depth
               ? stack_intern(sample->frames, sample->depth)
               : NULL;
}

/* Returns whether its edges are good for a proof. */
static bool add_call_in_library(struct wait_edges *edges, const struct watched_call *watched,
                                struct call *call)
{
    call->stack = stack_acquire(call->stack) ?: sampled_stack(watched);
    wait_state_add_call(edges, call, MANNER_IN_LIBRARY, watched->seconds);
    lock_acquire(&lock);
    bool has_edges = is_declared(watched), is_binding = has_edges && declared.summary.is_stuck;
    if (has_edges)
        wait_state_append(edges, &declared.state);
    lock_release(&lock);
    if (has_edges)
        return is_binding;
    if (!(is_binding = hints_add_wanted_lock(edges, call)))
        hints_add_edges(edges, call);
    wait_edges_add_alternative(edges);
    return is_binding;
}

static bool is_described(const struct byte_buffer *state, const struct thread *thread)
{
    for (const struct blocked_call *call = NULL;
         (call = chunk_next_tagged(state, STATE_CALL, call));)
        if (call->thread == thread->number)
            return true;
    return false;
}

/* Returns whether a thread that waits in our code has answered. */
static bool ask_threads(struct wait_edges *edges, struct wait_summary *summary)
{
    bool is_served = false;
    requested++;
    polling_ask();
    for (int left = MILLISECONDS_FOR_THREADS; left > 0; left--) {
        lock_acquire(&lock);
        if (!is_served && (is_served = served.serial == requested)) {
            wait_state_append(edges, &served.state);
            *summary = served.summary;
        }
        lock_release(&lock);
        if ((is_served || !is_any_waiting()) && polling_is_described())
            break;
        usleep(1000);
    }
    return is_served;
}

static struct byte_buffer write_state(void)
{
    static struct call_copy copy;
    struct wait_edges edges = {0};
    struct wait_summary summary = {0};
    bool has_operations = ask_threads(&edges, &summary);
    has_operations |= polling_describe(&edges);
    VECTOR_EACH (watched, &calls) {
        if (is_described(&edges.chunks, watched->thread) || !copy_call(watched, &copy))
            continue;
        bool is_first = edges.chunks.size == 0;
        bool is_binding = add_call_in_library(&edges, watched, &copy.call);
        summary = (struct wait_summary){
            watched->call_count,
            is_binding && is_first && (!peers_allow_threads || wakeups_has_one_thread()), true};
    }
    if (!has_operations)
        operations_list_requests(&edges.chunks);
    hints_list_locks(&edges.chunks);
    chunk_append(&edges.chunks, STATE_SUMMARY, &summary, sizeof summary);
    return edges.chunks;
}

static void add_line(json_t *description, struct phrase line)
{
    json_append_to(description, "lines", json_text(line.text));
}

static void add_lines(json_t *description, const struct node *node)
{
    unsigned edge_count = 0, counts[OPERATION_KIND_COUNT] = {0}, unlisted = 0;
    EDGE_EACH (edge, node) {
        struct phrase whom = edge->kind == WAIT_FOR_ANY_SENDER ? phrase_of("any rank")
                             : edge->kind == WAIT_FOR_COLLECTIVE
                                 ? phrase_of("the other members")
                                 : phrase_of("rank %d", edge->runs->first);
        if (*edge->text && edge_count++ < MAX_LISTED)
            add_line(description, phrase_of("waits for %s %s", whom.text, edge->text));
    }
    OPERATION_EACH (operation, node) {
        if (operation_is_the_call(operation, node))
            continue;
        if (counts[operation->kind]++ < MAX_LISTED)
            add_line(description, operation_line(operation));
        else
            unlisted++;
    }
    if (unlisted)
        add_line(description, phrase_of("and %u or more others", unlisted));
}

/* Two letters a byte. */
static json_t *encode(const struct byte_buffer *state)
{
    char *text = peers_allocate(2 * state->size + 1);
    for (size_t i = 0; i < 2 * state->size; i++)
        text[i] = (char)('a' + ((unsigned char)state->bytes[i / 2] >> i % 2 * 4 & 15));
    json_t *encoded = json_string(text);
    free(text);
    return encoded;
}

json_t *waiting_for_describe(void)
{
    static const char *const manners[] = {[MANNER_WAITING] = "blocked",
                                          [MANNER_POLLING] = "polling",
                                          [MANNER_IN_LIBRARY] = "library"};
    struct node node = {.state = write_state()};
    const struct blocked_call *call = node_call(&node, 0);
    json_t *description = json_pack("{ss so}", "state", call ? manners[call->manner] : "outside",
                                    "bytes", encode(&node.state));
    if (call)
        json_object_update_new(description,
                               json_pack("{ss sf}", "call", functions[call->stack.tag].name,
                                         "seconds", call->seconds));
    add_lines(description, &node);
    byte_buffer_free(&node.state);
    return description;
}

void waiting_for_read(const json_t *description, struct node *node)
{
    const char *text = json_get_text(description, "bytes");
    size_t size = strlen(text) / 2;
    char *bytes = byte_buffer_extend(&node->state, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)((text[2 * i] - 'a') | (text[2 * i + 1] - 'a') << 4);
    const struct wait_summary *summary = chunk_next_tagged(&node->state, STATE_SUMMARY, NULL);
    if (!summary) {
        node->state.size = 0;
        return;
    }
    node->is_stuck = summary->is_stuck;
    node->is_in_library = summary->is_in_library;
    node->activity = summary->activity;
}
