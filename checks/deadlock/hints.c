#include "checks/deadlock/hints.h"

#include "checks/deadlock/operations.h"
#include "state/lifecycle.h"
#include "state/rma/rma_window.h"

static void add_any_rank(struct wait_edges *edges, const char *text)
{
    struct peer_group world = {.remote_size = lifecycle.world_size, .stride = 1};
    wait_edges_add_any_sender(edges, &world, text);
}

static void add_operation(struct wait_edges *edges, const struct operation *operation)
{
    struct phrase tag =
        operation->tag == MPI_ANY_TAG ? phrase_of("any tag") : phrase_of("tag %d", operation->tag);
    struct phrase text = phrase_of("to %s message with %s on %s",
                                   operation->kind == OPERATION_SEND ? "receive its" : "send a",
                                   tag.text, operation->communicator);
    if (operation->peer == MPI_ANY_SOURCE)
        add_any_rank(edges, text.text);
    else
        wait_edges_add_rank(edges, operation->peer, text.text);
}

static void add_epoch(struct wait_edges *edges, const struct window_sync *sync)
{
    bool is_exposure = sync->kind == SYNC_WAIT || sync->kind == SYNC_TEST;
    if (!is_exposure && sync->kind != SYNC_START && sync->kind != SYNC_COMPLETE)
        return;
    lock_acquire(&order_lock);
    const struct rma_window *rma = sync->window->rma;
    if (rma && sync->window->peers)
        VECTOR_EACH (rank, is_exposure ? &rma->exposure.ranks : &rma->access.ranks)
            wait_edges_add_rank(edges, rma_window_world_rank(rma, *rank),
                                is_exposure ? "to call MPI_Win_complete" : "to call MPI_Win_post");
    lock_release(&order_lock);
}

void hints_add_edges(struct wait_edges *edges, const struct call *call)
{
    const struct window_sync *sync = (const struct window_sync *)call;
    if (call->function->descriptor == DESCRIPTOR_WINDOW_SYNC && sync->window)
        add_epoch(edges, sync);
    struct node awaited = {0};
    operations_list_awaited(&awaited.state, call);
    OPERATION_EACH (operation, &awaited)
        if (operation->kind != OPERATION_OTHER && operation->context)
            add_operation(edges, operation);
    byte_buffer_free(&awaited.state);
}

void hints_list_locks(struct byte_buffer *state)
{
    if (!__atomic_load_n(&rma_windows, __ATOMIC_RELAXED))
        return;
    lock_acquire(&order_lock);
    for (const struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        for (const struct rma_target *target = rma->lock_count ? rma->known_targets : NULL; target;
             target = target->next) {
            struct window_lock held = {rma->id, target->rank,
                                       .is_exclusive = target->epoch == EPOCH_EXCLUSIVE};
            if (epoch_is_passive(target->epoch) && !target->lock.is_nocheck)
                chunk_append(state, STATE_LOCK, &held, sizeof held);
        }
    }
    lock_release(&order_lock);
}

/* The first alternative gets the holders later. The second is the target, which may be all that the
 * call waits for if it has to enter the library for that. */
bool hints_add_wanted_lock(struct wait_edges *edges, const struct call *call)
{
    const struct window_sync *sync = (const struct window_sync *)call;
    if (call->function->descriptor != DESCRIPTOR_WINDOW_SYNC || !sync->window || call->has_error ||
        (sync->kind != SYNC_LOCK && sync->kind != SYNC_LOCK_ALL))
        return false;
    lock_acquire(&order_lock);
    const struct rma_window *rma = sync->window->rma;
    bool is_known = rma && rma->group;
    if (is_known) {
        struct window_lock wanted = {rma->id, sync->has_rank ? sync->rank : ALL_TARGETS,
                                     sync->has_rank && sync->lock_type == MPI_LOCK_EXCLUSIVE, true};
        chunk_append(&edges->chunks, STATE_LOCK, &wanted, sizeof wanted);
        wait_edges_add_alternative(edges);
        if (sync->has_rank)
            wait_edges_add_rank(edges, rma_window_world_rank(rma, sync->rank), "");
        else
            wait_edges_add_any_sender(edges, sync->window->peers, "");
    }
    lock_release(&order_lock);
    return is_known;
}

static bool holds_against(const struct node *node, const struct window_lock *wanted)
{
    STATE_EACH (struct window_lock, held, node, STATE_LOCK)
        if (!held->is_wanted && held->window == wanted->window &&
            (held->is_exclusive || wanted->is_exclusive) &&
            (held->target == wanted->target || held->target == ALL_TARGETS ||
             wanted->target == ALL_TARGETS))
            return true;
    return false;
}

void hints_link_locks(struct graph *graph)
{
    node_list holders = {0};
    for (struct node *node = graph->nodes; node; node = node->hh.next) {
        const struct window_lock *last = NULL; /* those that are held come last */
        STATE_EACH (struct window_lock, lock, node, STATE_LOCK)
            last = lock;
        if (last && !last->is_wanted)
            PEERS_PUSH(&holders, node);
    }
    for (struct node *node = graph->nodes; node; node = node->hh.next) {
        const struct window_lock *wanted = chunk_next_tagged(&node->state, STATE_LOCK, NULL);
        if (!wanted || !wanted->is_wanted)
            continue;
        struct wait_edges edges = {0};
        VECTOR_EACH (holder, &holders)
            if (*holder != node && holds_against(*holder, wanted))
                wait_edges_add_rank(&edges, (*holder)->rank, "to release its lock on the window");
        node->is_stuck &= edges.count_in_alternative > 0;
        byte_buffer_append(&edges.chunks, node->state.bytes, node->state.size);
        byte_buffer_swap(&edges.chunks, &node->state);
        byte_buffer_free(&edges.chunks);
    }
    VECTOR_FREE(&holders);
}
