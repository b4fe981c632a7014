/* Windows as they are made, changed and freed. */
#include "checks/rma/checks.h"
#include "checks/rma/races/exchange.h"
#include "checks/rma/remote_attachments.h"
#include "checks/rma/threads/threads.h"
#include "checks/wait.h"
#include "interpose/order/piggyback.h"
#include "interpose/windows/order_steps.h"
#include "interpose/windows/steps.h"
#include "interpose/windows/windows.h"
#include "state/lifecycle.h"
#include "state/rma/attachments.h"
#include "state/rma/order/sync_objects.h"
#include "state/rma/order/unseen.h"
#include "state/rma/recent_targets.h"
#include "state/rma/records/pending.h"
#include "state/rma/remote_locks.h"
#include "state/transport/channel.h"

#include <sys/param.h>

/* Negative, since the keys of collectives are made from their counts. */
enum exchange_purpose { KEY_PROPERTIES = -64, KEY_SHAPES, KEY_FREE, KEY_FINALIZE };

/* Those of the call that this thread is in. */
static _Thread_local struct window_hints given_hints;

/* What the ranks of a new window need to know of each other. A flag is set if any rank sets it. */
struct properties {
    struct window_shape shape;
    uint64_t flags;
};

enum { SHAPES_DIFFER = 1, HAS_FAILED = 2, IS_THREADED = 4, IS_UNDER_VALGRIND = 8, MAY_LOCK = 16 };

static void merge_properties(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct properties *ours = (struct properties *)into->bytes;
    const struct properties *theirs = bytes;
    ours->flags |= theirs->flags;
    if (memcmp(&ours->shape, &theirs->shape, sizeof ours->shape) != 0)
        ours->flags |= SHAPES_DIFFER;
}

static uint64_t merged_flags(struct call *call, const struct window *window, bool has_failed)
{
    struct properties own = {{window->bytes, window->displacement_unit},
                             (has_failed ? HAS_FAILED : 0) |
                                 (!has_failed && !window->rma->hints.no_locks ? MAY_LOCK : 0) |
                                 (peers_allow_threads ? IS_THREADED : 0) |
                                 (lifecycle.is_under_valgrind ? IS_UNDER_VALGRIND : 0)};
    struct byte_buffer value = {0};
    byte_buffer_append(&value, &own, sizeof own);
    exchange_run(call, window->peers, hash_pair(window->peers->id, KEY_PROPERTIES), &value,
                 merge_properties);
    uint64_t flags = ((const struct properties *)value.bytes)->flags;
    byte_buffer_free(&value);
    return flags;
}

static void learn_shapes(struct call *call, struct rma_window *rma, bool do_differ)
{
    const struct window *window = rma->window;
    struct window_shape own = {window->bytes, window->displacement_unit};
    rma->shape_count = do_differ ? window->size : 1;
    rma->shapes = peers_allocate(rma->shape_count * sizeof own);
    rma->shapes[0] = own;
    if (!do_differ)
        return;
    struct byte_buffer all = {0};
    chunk_append(&all, window->rank, &own, sizeof own);
    exchange_run(call, window->peers, hash_pair(rma->id, KEY_SHAPES), &all, NULL);
    CHUNK_EACH (chunk, all.bytes, all.size)
        memcpy(&rma->shapes[chunk->tag], chunk->bytes, sizeof own);
    byte_buffer_free(&all);
}

static void on_window_message(int sender, const void *bytes, size_t size)
{
    const struct window_message *message = bytes;
    if (size != sizeof *message)
        return;
    struct window_message answer;
    bool has_answer = false;
    lock_acquire(&order_lock);
    struct rma_window *rma = rma_window_find(message->window_id);
    if (rma && message->kind >= WINDOW_LOCK_HELD)
        remote_locks_receive(rma, message);
    else if (rma && rma->attachments)
        has_answer = remote_attachments_receive(rma, message, &answer);
    lock_release(&order_lock);
    if (has_answer)
        channel_send(sender, TOPIC_RMA, &answer, sizeof answer);
}

static void leave_group(struct window_group *group)
{
    if (!group)
        return;
    peers_lock();
    lock_acquire(&order_lock);
    window_group_leave(group);
    lock_release(&order_lock);
    peers_unlock();
}

/* Collective, also on a rank that had no memory for window->rma. */
static void join_group(struct call *call, struct window *window)
{
    struct rma_window *rma = window->rma;
    struct window_group *group = NULL;
    peers_lock();
    lock_acquire(&order_lock);
    if (rma) {
        group = window_group_join(window->peers);
        rma_window_set_group(rma, group);
    }
    lock_release(&order_lock);
    peers_unlock();

    uint64_t flags = merged_flags(call, window, !group);
    if (!group)
        return;
    if (flags & HAS_FAILED) {
        lock_acquire(&order_lock);
        rma_window_set_group(rma, NULL);
        lock_release(&order_lock);
        leave_group(group);
        return;
    }
    learn_shapes(call, rma, flags & SHAPES_DIFFER);
    rma->no_rank_locks = !(flags & MAY_LOCK);
    rma_follows_order = true;
    clock_piggyback_start(window->peers);
    channel_listen(TOPIC_RMA, on_window_message);
    lock_acquire(&order_lock);
    group->is_threaded = flags & IS_THREADED;
    group->is_under_valgrind = flags & IS_UNDER_VALGRIND;
    group->is_ready = true;
    has_heard_from_others = rma_windows->next != NULL;
    sync_objects_window_made(rma);
    lock_release(&order_lock);
}

/* NULL if they cannot be learnt. */
static struct segment *query_segments(const struct window *window)
{
    struct segment *segments = calloc(window->size, sizeof *segments);
    for (int rank = 0; segments && rank < window->size; rank++) {
        MPI_Aint bytes;
        int unit;
        char *base;
        if (PMPI_Win_shared_query(window->handle, rank, &bytes, &unit, &base) == MPI_SUCCESS)
            segments[rank] = (struct segment){(intptr_t)base, (intptr_t)base + bytes};
    }
    return segments;
}

static void after_creation(struct call *call, struct window *window)
{
    bool is_watched = instrumented_code && instrumented_code->covers(call->return_address);
    struct segment *segments =
        window->flavor == MPI_WIN_FLAVOR_SHARED && (is_watched || loads_stores_are_watched)
            ? query_segments(window)
            : NULL;
    step_begin();
    struct rma_window *rma = window->rma = rma_window_new(window);
    if (rma) {
        rma->hints = given_hints;
        rma->is_watched = is_watched;
        rma->segments = segments;
        rma_window_update_span(rma);
        unseen_window_made(rma);
    } else {
        free(segments);
    }
    uniform_ranges_expire();
    step_end();
    if (window->peers)
        join_group(call, window);
    lock_acquire(&order_lock);
    if (!rma || !rma->group)
        window_groups_note_unchecked();
    lock_release(&order_lock);
}

/* Takes no part in anything collective. */
static void forget(struct rma_window *rma)
{
    struct window_group *group = rma->group;
    step_begin();
    accesses_complete(NULL, rma, ALL_TARGETS, COMPLETE_AT_TARGET, order_event(&order_process));
    pending_forget_window(rma);
    records_forget_window(rma);
    hybrid_forget_window(rma);
    recent_targets_forget(rma);
    origin_buffers_forget();
    rma_history_clear(rma);
    locks_forget(rma);
    sync_objects_window_freed(rma);
    unseen_window_freed(rma);
    rma->window->rma = NULL;
    rma_window_free(rma);
    rma_targets_drop_idle();
    if (!rma_windows)
        unseen_forget();
    step_end();
    leave_group(group);
}

static void after_free(struct call *call, struct rma_window *rma)
{
    rma->is_freed = true;
    if (rma->group && channel_is_open())
        records_exchange(call, rma->group, hash_pair(rma->id, KEY_FREE),
                         rma->group->is_threaded ? rma->freed_at : TIME_NEVER);
    /* Another thread's collective may be counting on the clock. */
    if (rma->group && !rma->group->is_threaded)
        clock_piggyback_stop(rma->window->peers);
    forget(rma);
}

static void after_attach_or_detach(struct general *general, struct rma_window *rma)
{
    struct call *call = &general->call;
    int64_t base = (intptr_t)general_pointer(general, ARG_base);
    step_begin();
    if (call_is(call, FN_Win_attach)) {
        attachments_add(rma->attachments, base, base + general_integer(general, ARG_size));
        uniform_ranges_expire();
    } else {
        attachments_remove(rma->attachments, base, order_event(&order_process), call_stack(call));
        rma_target_activate(rma_window_self(rma));
    }
    rma_window_update_span(rma);
    step_end();
    if (call_is(call, FN_Win_detach) && rma->group)
        remote_attachments_withdraw(rma);
}

void rma_before_general(struct general *general)
{
    struct call *call = &general->call;
    struct rma_window *rma = general->window ? general->window->rma : NULL;
    if (!(call->function->flags & FUNCTION_COLLECTIVE)) {
        if (rma && rma->attachments && !call->has_error) {
            lock_acquire(&order_lock);
            bounds_check_attachment(general, rma->attachments);
            lock_release(&order_lock);
        } else if (call_is(call, FN_Pready) || call_is(call, FN_Pready_range) ||
                   call_is(call, FN_Pready_list)) {
            rma_note_partition(call, false);
        }
    } else if (call->function->subject == OBJECT_WIN && general_has(general, ARG_info)) {
        /* This cannot wait until after the call: MPICH cuts up the values as it reads them. */
        given_hints = rma ? rma->hints : (struct window_hints){false, ORDER_ALL, OPS_SAME_OR_NO_OP};
        if (!call->is_unsound)
            window_hints_read(general_info(general, ARG_info), &given_hints);
    } else if (rma && call_is(call, FN_Win_free)) {
        step_begin();
        epochs_check_end(call, rma);
        rma->freed_at = order_event(&order_process);
        step_end();
    }
}

void rma_after_general(struct general *general)
{
    struct call *call = &general->call;
    if (call->result != MPI_SUCCESS)
        return;
    struct rma_window *rma = general->window ? general->window->rma : NULL;
    if (general->created && general->created->kind == OBJECT_WIN) {
        after_creation(call, (struct window *)general->created);
    } else if (!rma) {
        if (call_is(call, FN_Parrived))
            rma_note_partition(call, true);
    } else if (call_is(call, FN_Win_free)) {
        after_free(call, rma);
    } else if (rma->attachments && (call_is(call, FN_Win_attach) || call_is(call, FN_Win_detach))) {
        after_attach_or_detach(general, rma);
    } else if (call_is(call, FN_Win_set_info)) {
        /* A hint covers the accesses after it, and some from before may not have been judged yet.
         * So later hints only ever allow more. */
        lock_acquire(&order_lock);
        rma->hints.no_locks &= given_hints.no_locks;
        rma->hints.ordering |= given_hints.ordering;
        rma->hints.ops = MAX(rma->hints.ops, given_hints.ops);
        lock_release(&order_lock);
    } else if (call_is(call, FN_Win_shared_query)) {
        lock_acquire(&order_lock);
        unseen_window_queried(rma);
        lock_release(&order_lock);
    }
}

void rma_object_destroyed(struct object *object)
{
    struct request *request = object->kind == OBJECT_REQUEST ? (struct request *)object : NULL;
    if (request && request->rma) {
        /* The buffers of a request that was freed stay pending until a flush. */
        lock_acquire(&order_lock);
        request->rma->is_orphan = true;
        if (!request->rma->target)
            operation_end(NULL, request->rma);
        request->rma = NULL;
        lock_release(&order_lock);
    } else if (object->kind == OBJECT_WIN && ((struct window *)object)->rma) {
        forget(((struct window *)object)->rma);
    }
}

void rma_finalize(struct call *call)
{
    lock_acquire(&order_lock);
    for (const struct rma_window *rma = rma_windows; rma; rma = rma->next)
        epochs_check_end(call, rma);
    lock_release(&order_lock);
    for (struct window_group *group = window_groups; group; group = group->next)
        if (group->window_count > 0)
            records_exchange(call, group, hash_pair(group->id, KEY_FINALIZE), TIME_NEVER);
}
