/* Sparse vector clocks. A clock says, for each actor, up to which time that actor's events are
 * known to have happened. It stores runs of neighbouring actors that have the same time, so its
 * size follows what is known and not the size of the job. See docs/internals/races.md.
 *
 * Clocks are shared by reference count, and a function that changes a shared clock replaces the
 * caller's reference with a new one. NULL is an empty clock. Everything here needs order_lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A world rank; or, in the clocks of a process's threads, one of task_ids.h. */
typedef uint64_t actor_id;

/* One event. Times start at 1. */
struct stamp {
    actor_id actor;
    uint64_t time;
};

/* A clock that needs more runs rounds some times up, which can only make events look ordered. */
enum { CLOCK_MAX_RUNS = 512 };

/* Later than any event. If memory runs out, a clock is rounded up to this for all actors. */
#define CLOCK_END_OF_TIME (UINT64_MAX >> 2)

/* A time, doubled, plus 1 unless it was rounded up; so of two levels the greater says more. */
typedef uint64_t clock_level;

static inline clock_level level_of(uint64_t time, bool is_exact)
{
    return time ? 2 * time + is_exact : 0;
}

static inline uint64_t level_time(clock_level level)
{
    return level / 2;
}

static inline bool level_is_exact(clock_level level)
{
    return level == 0 || level % 2 == 1;
}

/* A run ends where the next one starts. Before the first run, the level is 0. */
struct clock_run {
    actor_id first;
    clock_level level;
};

struct clock {
    uint32_t references;
    uint16_t count, size_class;
    struct clock_run runs[];
};

/* The runs of a clock, or of one that is still inside a message. */
struct clock_runs {
    const struct clock_run *items;
    size_t count;
};

/* For code in which NULL means "no clock". */
extern struct clock clock_empty;
/* Comes after every event. It stands in when memory runs out. */
extern struct clock clock_everything;

static inline struct clock_runs clock_runs(const struct clock *clock)
{
    return clock ? (struct clock_runs){clock->runs, clock->count} : (struct clock_runs){0};
}

static inline struct clock *clock_retain(struct clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void clock_free(struct clock *clock);

static inline void clock_release(struct clock *clock)
{
    if (clock && --clock->references == 0)
        clock_free(clock);
}

/* The memory that it takes up. */
size_t clock_bytes(const struct clock *clock);

enum precedence {
    PRECEDES_NOT,
    PRECEDES_IF_ROUNDED, /* take it as ordered, and tell the user that a race may be hidden */
    PRECEDES,
};

/* Whether the event happens before the point at which `clock` was taken. */
enum precedence stamp_precedes(struct stamp stamp, const struct clock *clock);
/* Whether it knows all that `other` does. Needs no lock while both are retained. */
bool clock_covers(const struct clock *clock, const struct clock *other);
clock_level clock_level_at(const struct clock *clock, actor_id actor);
/* The latest time of any actor, short of CLOCK_END_OF_TIME. */
uint64_t clock_latest(struct clock_runs runs);

/* Raises each actor's time to at least that in `other`. These return whether anything changed. */
bool clock_join(struct clock **clock, struct clock_runs other);
bool clock_add(struct clock **clock, struct stamp stamp);
/* Forgets the actors that have an exact time in `actors`. */
void clock_forget(struct clock **clock, struct clock_runs actors);
void clock_forget_actor(struct clock **clock, actor_id actor);

/* Sets each actor's level to the result of `rule`, which must give 0 for two zeros. */
typedef clock_level clock_rule(clock_level own, clock_level other);
bool clock_combine(struct clock **clock, struct clock_runs other, clock_rule *rule);
