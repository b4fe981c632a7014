#include "state/rma/threads/log.h"

#include "base/hash_mix.h"

#include <sys/param.h>

enum { MAX_STEPS = 256, MAX_ACCESSES = 2048, REPEAT_DEPTH = 8, MAX_VISITS = 64, SPACE_SHIFT = 48 };

uint64_t window_step_count;

/* Two rings, which are made when they are first needed. */
static struct window_step *steps;
static struct thread_access *accesses;
static uint64_t first_step, access_count;
static struct intervals spans;

const struct window_step *window_step_at(uint64_t number)
{
    return number >= first_step && number < window_step_count ? &steps[number % MAX_STEPS] : NULL;
}

/* A thread that drives progress flushes again and again, and only the first time counts. */
static bool is_repeated(const struct window_step *new)
{
    for (unsigned age = 1; age <= REPEAT_DEPTH && !(new->effects &(STEP_OPENS | STEP_CLOSES));
         age++) {
        const struct window_step *old = window_step_at(window_step_count - age);
        if (old && old->access_count == access_count && old->window == new->window &&
            old->rank == new->rank && old->effects == new->effects &&
            old->moment.known == new->moment.known &&
            old->moment.call.event.task == new->moment.call.event.task)
            return true;
    }
    return false;
}

void window_steps_add(struct window_step new)
{
    new.time = order_process.now + 1;
    new.access_count = access_count;
    if (is_repeated(&new))
        return;
    if (!steps && !(steps = calloc(MAX_STEPS, sizeof *steps))) {
        thread_log_forget_steps();
        return;
    }
    struct window_step *step = &steps[window_step_count++ % MAX_STEPS];
    moment_assign(&step->moment, &new.moment);
    *step = new;
    first_step += window_step_count - first_step > MAX_STEPS;
}

void thread_log_forget_steps(void)
{
    first_step = ++window_step_count;
}

static uintptr_t key_of(uint64_t space, int64_t byte)
{
    uintptr_t base = space == SPACE_OF_MEMORY ? 0 : (hash_slot(space, 14) + 1) << SPACE_SHIFT;
    return base + MIN((uint64_t)byte, (uint64_t)1 << SPACE_SHIFT);
}

const struct thread_access *thread_log_next(const struct thread_access *previous, uint64_t space,
                                            int64_t low, int64_t high)
{
    uintptr_t from = key_of(space, low), to = key_of(space, high);
    return (const struct thread_access *)(previous ? intervals_next(&previous->node, from, to)
                                                   : intervals_first(&spans, from, to));
}

const struct thread_access *thread_log_at(uint64_t age)
{
    return age < MIN(access_count, MAX_ACCESSES)
               ? &accesses[(access_count - 1 - age) % MAX_ACCESSES]
               : NULL;
}

static void drop(const struct thread_access *logged)
{
    struct thread_access *access = &accesses[logged - accesses];
    intervals_remove(&spans, &access->node);
    record_release(&access->record);
    access->is_logged = false;
}

static void drop_replaced(const struct thread_access *new)
{
    unsigned visits = 0;
    THREAD_LOG_EACH (old, new->space, new->record.low, new->record.low + 1) {
        bool is_replaced = old->space == new->space && old->window == new->window &&
                           old->rank == new->rank &&records_are_alike(&old->record, &new->record) &&
                           moment_follows(&new->moment, &old->moment.call);
        if (is_replaced)
            drop(old);
        if (is_replaced || ++visits == MAX_VISITS)
            return;
    }
}

void thread_log_add(const struct thread_access *new)
{
    struct interval_node node = {.low = key_of(new->space, new->record.low),
                                 .high = key_of(new->space, new->record.high)};
    if (node.low >= node.high ||
        (!accesses && !(accesses = calloc(MAX_ACCESSES, sizeof *accesses))))
        return;
    drop_replaced(new);
    struct thread_access *access = &accesses[access_count++ % MAX_ACCESSES];
    if (access->is_logged)
        drop(access);
    moment_assign(&access->moment, &new->moment);
    *access = *new;
    access->node = node;
    access->is_logged = true;
    access->first_step = window_step_count;
    record_retain(&access->record);
    intervals_add(&spans, &access->node);
}

void thread_log_forget_memory(int64_t low, int64_t high)
{
    for (const struct thread_access *old;
         (old = thread_log_next(NULL, SPACE_OF_MEMORY, low, high));)
        drop(old);
}

void thread_log_forget_window(const struct rma_window *gone)
{
    for (uint64_t number = first_step; number < window_step_count; number++)
        if (steps[number % MAX_STEPS].window == gone)
            steps[number % MAX_STEPS].effects = 0;
    const struct thread_access *access;
    for (uint64_t age = 0; (access = thread_log_at(age)); age++)
        if (access->is_logged && access->window == gone)
            drop(access);
    thread_log_forget_memory((int64_t)gone->span.low, (int64_t)gone->span.high);
}
