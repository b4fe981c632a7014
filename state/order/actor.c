#include "state/order/actor.h"

#include <sys/param.h>

struct lock order_lock = {.may_favour = true};
struct actor order_process = {.known = &clock_empty};

void order_release(const struct actor *actor, struct clock **object)
{
    if (*object)
        clock_join(object, clock_runs(actor->known));
    else
        *object = clock_retain(actor->known);
    clock_add(object, (struct stamp){actor->id, actor->last_event});
}

/* Keeping all actors' times in step, as Lamport clocks do, keeps the error of rounding small. */
void order_acquire(struct actor *actor, struct clock_runs object)
{
    if (clock_join(&actor->known, object))
        actor->now = MAX(actor->now, clock_latest(clock_runs(actor->known)));
}
