#include "state/order/trail.h"

#include "base/arch/processor.h"
#include "state/lifecycle.h"
#include "state/order/task.h"
#include "state/thread.h"
#include "symbols/python.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

/* Many programs ask for MPI_THREAD_MULTIPLE and then call MPI on one thread. In those, only so many
 * points of each thread get a stack. */
enum { POINTS_WITHOUT_PAIRS = 10000 };

_Atomic(struct trail *) first_trail;
atomic_bool trails_are_wanted;

static _Thread_local struct trail *own_trail;
static pthread_key_t end_key;

/* Most points only read it, so that they do not fight for its cache line. */
static struct {
    _Alignas(64) _Atomic uint64_t now;
} process;

static void end_thread(void *record)
{
    struct trail *trail = record;
    own_trail = NULL;
    trail->is_free = true;
}

static void make_end_key(void)
{
    pthread_key_create(&end_key, end_thread);
}

static bool take_trail(void)
{
    struct trail *trail = first_trail;
    while (trail && !(trail->is_free && atomic_exchange(&trail->is_free, false)))
        trail = trail->next;
    if (!trail && (trail = calloc(1, sizeof *trail))) {
        trail->lock.may_favour = true;
        trail->next = first_trail;
        while (!atomic_compare_exchange_weak(&first_trail, &trail->next, trail))
            continue;
    }
    if (!trail)
        return false;
    trail->is_busy = true; /* pthread_setspecific may call the program's calloc, and that a hook */
    own_trail = trail;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_end_key);
    pthread_setspecific(end_key, trail);
    trail->depth = 0;
    trail->is_prepared = false;
    trail->routines[0] = ++trail->routine_count;
    return true;
}

static struct trail *enter(void)
{
    if (lifecycle.thread_level_required < MPI_THREAD_SERIALIZED && !PEEK(trails_are_wanted))
        return NULL;
    if (!task_thread_self() || (own_trail ? own_trail->is_busy : !take_trail()))
        return NULL;
    own_trail->is_busy = true;
    return own_trail;
}

/* Routines that are nested too deeply share the number 0, of which nothing is concluded. */
static uint32_t current_routine(const struct trail *trail)
{
    return trail->depth < TRAIL_DEPTH ? trail->routines[trail->depth] : 0;
}

static struct point add_and_leave(struct trail *trail, struct point point)
{
    point.time = process.now;
    point.routine = current_routine(trail);
    point.holds_lock = task_thread->locks.count > 0;
    if (!point.holds_lock)
        trail->unlocked_at = point.time;
    trail->has_synced_under_lock =
        point.holds_lock && (trail->has_synced_under_lock || point.kind == POINT_SYNC);
    lock_acquire(&trail->lock);
    trail->points[trail->count++ % TRAIL_POINTS] = point;
    lock_release(&trail->lock);
    trail->is_busy = false;
    return point;
}

static bool is_worth_a_stack(const struct trail *trail, enum point_kind kind)
{
    /* A thread's first unwinding calls malloc, and this may be a signal handler or an allocator. */
    if (!trail->is_prepared && !this_thread)
        return false;
    /* An interpreter takes locks all the time, and its code tells nothing of the program's. */
    if (kind == POINT_LOCK && python_is_present)
        return false;
    return trail->count < POINTS_WITHOUT_PAIRS || kind == POINT_SLEEP || thread_count > 1 ||
           PEEK(trails_are_wanted);
}

static bool ends_with_gap(const struct trail *trail)
{
    const struct point *last = &trail->points[(trail->count - 1) % TRAIL_POINTS];
    return last->kind == POINT_GAP && last->routine == current_routine(trail);
}

NOINLINE void trail_note(enum point_kind kind)
{
    struct trail *trail = enter();
    if (!trail)
        return;
    if (is_worth_a_stack(trail, kind)) {
        const struct stack *stack = stack_capture(__builtin_return_address(0), THIS_FRAME);
        add_and_leave(trail, (struct point){.kind = kind, .stack = stack});
    } else if (!ends_with_gap(trail)) {
        add_and_leave(trail, (struct point){.kind = POINT_GAP});
    } else {
        trail->is_busy = false;
    }
}

void trail_begin(const void *function, const void *argument, const void *made_at)
{
    struct trail *trail = enter();
    if (!trail)
        return;
    if (!trail->is_prepared)
        stack_prepare_thread();
    trail->is_prepared = true;
    if (trail->depth == 0) /* so that all its points come later than its creation */
        process.now++;
    if (++trail->depth < TRAIL_DEPTH)
        trail->routines[trail->depth] = ++trail->routine_count;
    add_and_leave(trail, (struct point){.kind = POINT_BEGIN,
                                        .function = function,
                                        .argument = argument,
                                        .made_at = made_at});
}

void trail_end(void)
{
    struct trail *trail = enter();
    if (!trail)
        return;
    add_and_leave(trail, (struct point){.kind = POINT_END});
    if (trail->depth > 0)
        trail->depth--;
    else /* its begin was not seen */
        trail->routines[0] = ++trail->routine_count;
}

void trail_begin_event(struct trail_event *event, enum point_kind kind, const struct stack *stack)
{
    struct trail *trail = enter();
    if (!trail) {
        *event = (struct trail_event){0};
        return;
    }
    struct point point = add_and_leave(trail, (struct point){.kind = kind, .stack = stack});
    *event = (struct trail_event){.trail = trail,
                                  .stack = stack,
                                  .index = trail->count - 1,
                                  .begin = point.time,
                                  .end = UINT64_MAX,
                                  .locked_at = point.holds_lock ? trail->unlocked_at : UINT64_MAX,
                                  .routine = point.routine,
                                  .is_access = kind == POINT_ACCESS,
                                  .has_synced_under_lock = trail->has_synced_under_lock};
    if (kind == POINT_ACCESS)
        trail_end_event(event);
}

void trail_end_event(struct trail_event *event)
{
    if (event->trail)
        event->end = ++process.now;
}

void trail_copy(struct trail *trail, struct trail_copy *copy)
{
    lock_acquire(&trail->lock);
    copy->count = MIN(trail->count, TRAIL_POINTS);
    copy->first_index = trail->count - copy->count;
    for (unsigned i = 0; i < copy->count; i++)
        copy->points[i] = trail->points[(copy->first_index + i) % TRAIL_POINTS];
    lock_release(&trail->lock);
}
