#include "checks/rma/windows.h"

#include "checks/rma/accesses.h"
#include "checks/rma/assertions.h"
#include "checks/rma/bounds.h"
#include "checks/rma/epochs.h"
#include "checks/rma/loads_stores.h"
#include "checks/rma/loans.h"
#include "checks/rma/local_buffers.h"
#include "checks/rma/races/judgement.h"
#include "state/lifecycle.h"
#include "state/rma/attachments.h"
#include "state/rma/foreign_locks.h"
#include "state/rma/hints.h"
#include "state/rma/order/clock.h"
#include "state/rma/order/signals.h"
#include "state/rma/order/unseen.h"
#include "state/rma/records/pending.h"
#include "state/rma/remote_spans.h"
#include "state/transport/channel.h"
#include "state/transport/exchange.h"

enum exchange_purpose { KEY_TERMS = 16, KEY_SHAPES, KEY_FREE, KEY_FINALIZE };

/* Those of the call that this thread is in. */
static _Thread_local struct window_hints given_hints;

/* What the ranks of a new window need to know of each other. */
struct terms {
    struct window_shape shape;
    bool shapes_differ, has_failed, is_threaded, is_observed, allows_locks;
};

static void merge_terms(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    struct terms *ours = (struct terms *)into->bytes, theirs;
    memcpy(&theirs, bytes, sizeof theirs);
    ours->shapes_differ |= theirs.shapes_differ || ours->shape.bytes != theirs.shape.bytes ||
                           ours->shape.displacement_unit != theirs.shape.displacement_unit;
    ours->has_failed |= theirs.has_failed;
    ours->is_threaded |= theirs.is_threaded;
    ours->is_observed |= theirs.is_observed;
    ours->allows_locks |= theirs.allows_locks;
}

static struct terms agree_on_terms(struct call *call, const struct window *window, bool has_failed)
{
    struct byte_buffer value = {0};
    struct terms *terms = memset(byte_buffer_extend(&value, sizeof *terms), 0, sizeof *terms);
    terms->shape = (struct window_shape){window->bytes, window->displacement_unit};
    terms->has_failed = has_failed;
    terms->is_threaded = lifecycle.thread_level_provided == MPI_THREAD_MULTIPLE;
    terms->is_observed = lifecycle.is_under_valgrind;
    terms->allows_locks = has_failed || !window->rma->hints.no_locks;
    exchange_run(call, window->peers, hash_pair(window->peers->id, KEY_TERMS), &value, merge_terms);
    struct terms agreed = *(struct terms *)value.bytes;
    byte_buffer_free(&value);
    return agreed;
}

struct ranked_shape {
    int64_t rank;
    struct window_shape shape;
};

static void learn_shapes(struct call *call, struct rma_window *rma, const struct terms *terms)
{
    const struct window *window = rma->window;
    rma->shape_count = terms->shapes_differ ? window->size : 1;
    rma->shapes = peers_allocate(rma->shape_count * sizeof *rma->shapes);
    rma->shapes[0] = terms->shape;
    if (!terms->shapes_differ)
        return;
    struct byte_buffer all = {0};
    struct ranked_shape own = {window->rank, {window->bytes, window->displacement_unit}};
    byte_buffer_append(&all, &own, sizeof own);
    exchange_run(call, window->peers, hash_pair(rma->id, KEY_SHAPES), &all, NULL);
    BYTE_BUFFER_EACH(struct ranked_shape, each, &all)
    rma->shapes[each->rank] = each->shape;
    byte_buffer_free(&all);
}

static void leave_circle(struct circle *circle)
{
    lock_acquire(&rma_lock);
    struct peer_group *group = circle_leave(circle);
    lock_release(&rma_lock);
    if (!group)
        return;
    peers_lock();
    peer_group_release(group);
    peers_unlock();
}

static void join_circle(struct call *call, struct window *window)
{
    static const struct clock_hooks hooks = {foreign_locks_announce, assertions_check_fence,
                                             local_buffers_sent, local_buffers_received};
    struct rma_window *rma = window->rma;
    bool is_new = false;
    peers_lock();
    lock_acquire(&rma_lock);
    timeline_start(lifecycle.world_rank, lifecycle.world_size);
    struct circle *circle = rma ? circle_join(window->peers, &is_new) : NULL;
    if (circle) {
        rma->id = window->peers->id;
        rma->circle = circle;
    }
    lock_release(&rma_lock);
    if (is_new)
        peer_group_retain(window->peers);
    peers_unlock();

    struct terms terms = agree_on_terms(call, window, !circle);
    if (!circle)
        return;
    if (terms.has_failed) {
        rma->circle = NULL;
        leave_circle(circle);
        return;
    }
    learn_shapes(call, rma, &terms);
    rma->no_rank_locks = !terms.allows_locks;
    clock_start(window->peers, &hooks);
    notices_listen();
    lock_acquire(&rma_lock);
    circle->is_threaded = terms.is_threaded;
    circle->is_observed = terms.is_observed;
    circle->is_ready = true;
    timeline.has_news = rma_windows->next != NULL;
    signal_lasting_acquires(rma);
    lock_release(&rma_lock);
}

void windows_read_hints(struct general *general)
{
    const struct rma_window *rma = general->window ? general->window->rma : NULL;
    given_hints =
        rma ? rma->hints : (struct window_hints){.ordering = ORDER_ALL, .ops = OPS_SAME_OR_NO_OP};
    if (!general->call.is_unsound)
        hints_read(general_info(general, ARG_info), &given_hints);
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

void windows_created(struct general *general, struct window *window)
{
    bool is_watched = loads_stores_are_seen_at(general->call.return_address);
    struct segment *segments =
        window->flavor == MPI_WIN_FLAVOR_SHARED && (is_watched || loads_stores_are_watched)
            ? query_segments(window)
            : NULL;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    struct rma_window *rma = window->rma = rma_window_new(window);
    if (rma) {
        rma->hints = given_hints;
        rma->is_watched = is_watched;
        rma->segments = segments;
        unseen_note_window(rma);
    } else {
        free(segments);
    }
    loads_stores_windows_changed();
    lock_release(&rma_lock);
    if (window->peers)
        join_circle(&general->call, window);
    lock_acquire(&rma_lock);
    if (!rma || !rma->circle)
        circles_note_unchecked_window();
    lock_release(&rma_lock);
}

void windows_set_info(struct rma_window *rma)
{
    /* A hint covers the accesses after it, and some from before may not have been judged yet. So
     * later hints only ever allow more. */
    lock_acquire(&rma_lock);
    rma->hints.no_locks &= given_hints.no_locks;
    rma->hints.ordering |= given_hints.ordering;
    if (given_hints.ops > rma->hints.ops)
        rma->hints.ops = given_hints.ops;
    lock_release(&rma_lock);
}

void windows_queried(struct rma_window *rma)
{
    lock_acquire(&rma_lock);
    rma->was_queried = true;
    unseen_note_window(rma);
    lock_release(&rma_lock);
}

void windows_check_attachment(struct general *general, const struct rma_window *rma)
{
    if (!general_has(general, ARG_base))
        return;
    int64_t base = (intptr_t)general_pointer(general, ARG_base);
    lock_acquire(&rma_lock);
    if (call_is(&general->call, FN_Win_attach))
        bounds_check_attach(&general->call, rma->attachments, base,
                            general_integer(general, ARG_size));
    else if (call_is(&general->call, FN_Win_detach))
        bounds_check_detach(&general->call, rma->attachments, base);
    lock_release(&rma_lock);
}

void windows_attached(struct general *general, struct rma_window *rma)
{
    int64_t low = (intptr_t)general_pointer(general, ARG_base),
            size = general_integer(general, ARG_size);
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    if (rma->attachments)
        attachments_add(rma->attachments, low, low + size);
    loads_stores_windows_changed();
    lock_release(&rma_lock);
}

void windows_detached(struct general *general, struct rma_window *rma)
{
    if (!rma->attachments)
        return;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    attachments_remove(rma->attachments, (intptr_t)general_pointer(general, ARG_base),
                       timeline_tick(), call_stack(&general->call));
    lock_release(&rma_lock);
    if (rma->circle)
        remote_spans_withdraw(rma);
}

void windows_before_free(struct call *call, struct rma_window *rma)
{
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    epochs_check_end(call, rma);
    rma->freed_at = timeline_tick();
    lock_release(&rma_lock);
}

void windows_freed(struct call *call, struct rma_window *rma)
{
    struct circle *circle = rma->circle;
    rma->is_freed = true;
    if (circle) {
        judgement_run(call, circle, hash_pair(rma->id, KEY_FREE),
                      circle->is_threaded ? rma->freed_at : TICK_NEVER);
        /* Another thread's collective may be counting on the clock. */
        if (!circle->is_threaded)
            clock_stop(rma->window->peers);
    }
    windows_forget(rma);
}

void windows_forget(struct rma_window *rma)
{
    struct circle *circle = rma->circle;
    lock_acquire(&rma_lock);
    timeline_prepare_event();
    accesses_complete_all(NULL, rma, COMPLETE_AT_TARGET, timeline_tick());
    pending_forget_window(rma);
    loans_forget();
    rma->window->rma = NULL;
    rma_window_free(rma);
    if (!rma_windows)
        unseen_forget();
    lock_release(&rma_lock);
    if (circle)
        leave_circle(circle);
}

void windows_finalize(struct call *call)
{
    lock_acquire(&rma_lock);
    for (const struct rma_window *rma = rma_windows; rma; rma = rma->next)
        epochs_check_end(call, rma);
    lock_release(&rma_lock);
    for (struct circle *circle = circles; circle; circle = circle->next)
        if (circle->window_count > 0)
            judgement_run(call, circle, hash_pair(circle->id, KEY_FINALIZE), TICK_NEVER);
}
