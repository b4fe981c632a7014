#include "checks/threads/selection.h"

#include "checks/rma/threads/probes.h"
#include "checks/threads/sharing.h"

/* While no other thread has called MPI, most likely none ever will. So the main thread notes only
 * this many calls after each new thread, which that one's first calls can be compared with. */
enum { CALLS_NOTED_ALONE = 2000 };

/* Past a place's first calls, a thread notes only a burst in each period of its calls. */
enum { CALLS_NOTED_AT_PLACE = 1000, PERIOD = 8192, BURST = 64, PLACE_BITS = 11 };

/* A thread has called MPI whose start was not seen, and so its end will not be either. */
static atomic_bool has_unseen_threads;

static bool may_note_alone(void)
{
    static _Thread_local unsigned threads_created, calls;
    if (threads_created != PEEK(task_tracking.threads_created)) {
        threads_created = PEEK(task_tracking.threads_created);
        calls = 0;
    }
    return calls < CALLS_NOTED_ALONE && ++calls;
}

bool selection_is_concurrent(const struct call *call)
{
    bool is_concurrent = tasks_are_concurrent();
    if (!level_allows_threads())
        return is_concurrent && probes_see_threads();
    if (!is_concurrent && !level_is_main(call->thread) && level_restricts(call->function))
        POKE(has_unseen_threads, true);
    return PEEK(has_unseen_threads) ||
           (is_concurrent && (thread_count > 1 || probes_see_threads() || may_note_alone()));
}

/* Threads may race here, which only changes how many calls are noted. */
static bool is_new_place(const struct stack *stack)
{
    static struct place_count {
        _Atomic(const struct stack *) stack;
        atomic_uint calls;
    } places[1 << PLACE_BITS];
    struct place_count *place = &places[hash_slot(stack->hash, PLACE_BITS)];
    unsigned calls = PEEK(place->stack) == stack ? PEEK(place->calls) : 0;
    if (calls >= CALLS_NOTED_AT_PLACE)
        return false;
    POKE(place->stack, stack);
    POKE(place->calls, calls + 1);
    return true;
}

/* The checks of loads and stores need the order that every call gives. */
bool selection_takes(struct call *call)
{
    static _Thread_local unsigned calls;
    return calls++ % PERIOD < BURST || probes_see_threads() || is_new_place(call_stack(call));
}
