/* An actor is a sequence of events. Among ranks, a whole process is one; task.h has its threads. */
#pragma once

#include "base/lock.h"
#include "state/order/clock.h"

/* Guards all clocks and actors. A user of the model may guard its own records with it too. */
extern struct lock order_lock;

/* It starts as zeros, but for its id. */
struct actor {
    actor_id id;
    uint64_t now;        /* never behind any time that it has learnt */
    uint64_t last_event; /* 0 if there was none: such an actor is in no message's clock */
    /* What its next event follows. It is not brought up to date with the actor's own events, so
     * that all events between two pieces of news can share it. */
    struct clock *known;
};

extern struct actor order_process;

/* Makes an event that others can come after, and returns its time. */
static inline uint64_t order_event(struct actor *actor)
{
    return actor->last_event = ++actor->now;
}

/* The same, and adds it to what the actor knows, so that later events get a clock of their own. */
static inline uint64_t order_mark(struct actor *actor)
{
    clock_add(&actor->known, (struct stamp){actor->id, order_event(actor)});
    return actor->now;
}

/* A sync object is a clock that starts as NULL. Everything that an actor did or knew before it
 * released the object happens before what another does after acquiring it. */
void order_release(const struct actor *actor, struct clock **object);
void order_acquire(struct actor *actor, struct clock_runs object);
