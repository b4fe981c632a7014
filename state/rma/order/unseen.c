#include "state/rma/order/unseen.h"

#include "state/memory/heap.h"

static uint64_t mappings_before_init, library_mappings;
static atomic_bool is_polling;
static bool has_written_flag, has_unwatched_memory;

/* Of windows with other ranks: those that live, and those that have lived since unseen_forget. */
static struct {
    uint64_t shared, queried;
} live, seen;

void unseen_begin_ignoring(void)
{
    mappings_before_init = heap->shared_mapping_count;
}

void unseen_end_ignoring(void)
{
    library_mappings += heap->shared_mapping_count - mappings_before_init;
}

void unseen_note_polling(void)
{
    POKE(is_polling, true);
}

void unseen_note_idle_call(const void *code, uint64_t time)
{
    static const void *last_code;
    static uint64_t last_time;
    if (code == last_code && time == last_time + 1)
        unseen_note_polling();
    last_code = code;
    last_time = time;
}

/* A flag needs a first value. The owner of newly allocated memory cannot have stored one before
 * the write of a rank that has heard from nobody since. */
void unseen_note_small_write(const struct rma_window *rma)
{
    has_written_flag |= has_heard_from_others || rma->window->flavor != MPI_WIN_FLAVOR_ALLOCATE;
}

void unseen_note_unwatched_memory(void)
{
    has_unwatched_memory = true;
}

static bool is_shared(const struct rma_window *rma)
{
    return rma->window->size > 1 && rma->window->flavor == MPI_WIN_FLAVOR_SHARED;
}

void unseen_window_made(const struct rma_window *rma)
{
    live.shared += is_shared(rma);
    seen.shared += is_shared(rma);
    has_unwatched_memory |= is_shared(rma) && !(rma->is_watched && rma->segments);
}

void unseen_window_queried(struct rma_window *rma)
{
    if (rma->was_queried || rma->window->size == 1)
        return;
    rma->was_queried = true;
    live.queried++;
    seen.queried++;
    has_unwatched_memory |= !is_shared(rma);
}

void unseen_window_freed(const struct rma_window *rma)
{
    live.shared -= is_shared(rma);
    live.queried -= rma->was_queried;
}

void unseen_forget(void)
{
    seen = live;
}

unsigned unseen_orders(void)
{
    bool has_mappings = heap->shared_mapping_count > library_mappings;
    unsigned of_windows = (seen.queried > 0 || seen.shared > 1 ? UNSEEN_SHARED_MEMORY : 0) |
                          (seen.shared > 0 ? UNSEEN_SHARED_WINDOW : 0);
    return (is_polling ? UNSEEN_POLLING : 0) | (has_written_flag ? UNSEEN_FLAGS : 0) | of_windows |
           (has_mappings ? UNSEEN_SHARED_MEMORY : 0) |
           (has_mappings || has_unwatched_memory ? UNSEEN_UNWATCHED_MEMORY : 0);
}

/* A shared window that no rank has queried, and that is accessed by one-sided calls, is being used
 * as any other. Beside other windows it may be there for its memory, reached by arithmetic. */
bool unseen_memory_may_order(unsigned orders, const struct window *accessed)
{
    return orders & UNSEEN_SHARED_MEMORY ||
           (orders & UNSEEN_SHARED_WINDOW && accessed->flavor != MPI_WIN_FLAVOR_SHARED);
}

bool unseen_memory_may_order_here(const struct window *accessed)
{
    lock_acquire(&order_lock);
    unsigned orders = unseen_orders();
    lock_release(&order_lock);
    return unseen_memory_may_order(orders, accessed);
}
