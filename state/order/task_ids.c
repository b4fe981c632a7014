#include "state/order/task_ids.h"

/* A task borrows an id and goes on from its time, so all of the id's earlier events seem to precede
 * the task's. If they really do, that is exact. If not, it can only hide a race. */
enum { PREFERRED_IDS = 64, MAX_IDS = CLOCK_MAX_RUNS / 2 - 1 };

static struct {
    _Alignas(64) _Atomic uint64_t time;
    bool is_taken;
} ids[MAX_IDS];
static unsigned id_count, next_victim;
static struct lock ids_lock;

static unsigned find_free_id(const struct past *past)
{
    for (unsigned id = 0; past && id < id_count; id++)
        if (!ids[id].is_taken &&
            stamp_precedes((struct stamp){id, PEEK(ids[id].time)}, past->firm) != PRECEDES_NOT)
            return id;
    for (unsigned tried = 0; id_count >= PREFERRED_IDS && tried < id_count; tried++)
        if (!ids[++next_victim % id_count].is_taken)
            return next_victim % id_count;
    return id_count < MAX_IDS ? id_count++ : MAX_IDS;
}

bool task_id_borrow(struct stamp *stamp, const struct past *past)
{
    lock_acquire(&ids_lock);
    unsigned id = find_free_id(past);
    if (id < MAX_IDS) {
        ids[id].is_taken = true;
        *stamp = (struct stamp){id, PEEK(ids[id].time)};
    }
    lock_release(&ids_lock);
    return id < MAX_IDS;
}

void task_id_advance(struct stamp *stamp)
{
    POKE(ids[stamp->actor].time, ++stamp->time);
}

void task_id_return(actor_id id)
{
    lock_acquire(&ids_lock);
    ids[id].is_taken = false;
    lock_release(&ids_lock);
}

struct past *task_ids_whole_past(void)
{
    struct stamp stamps[MAX_IDS];
    lock_acquire(&ids_lock);
    unsigned count = id_count;
    for (unsigned id = 0; id < count; id++)
        stamps[id] = (struct stamp){id, PEEK(ids[id].time)};
    lock_release(&ids_lock);
    struct past *past = NULL;
    if (count > 0)
        past_add(&past, stamps, count);
    return past;
}
