#include "state/order/clock.h"

#include "base/macros.h"
#include "base/pool.h"

#include <string.h>
#include <sys/param.h>

/* A clock of size class n has room for SMALLEST_RUNS << n runs. */
enum { SMALLEST_RUNS = 4, SIZE_CLASSES = 8 };
_Static_assert(SMALLEST_RUNS << (SIZE_CLASSES - 1) == CLOCK_MAX_RUNS, "the largest class must fit");

static struct pool pools[SIZE_CLASSES];

/* These two have so many references that they are never changed or freed. */
struct clock clock_empty = {.references = INT32_MAX};
struct clock clock_everything = {INT32_MAX, 1, 0, {{0, 2 * CLOCK_END_OF_TIME}}};

static size_t class_bytes(unsigned size_class)
{
    return sizeof(struct clock) + (SMALLEST_RUNS * sizeof(struct clock_run) << size_class);
}

size_t clock_bytes(const struct clock *clock)
{
    return class_bytes(clock->size_class);
}

void clock_free(struct clock *clock)
{
    pool_give(&pools[clock->size_class], clock);
}

static ALWAYS_INLINE void store(struct clock **clock, const struct clock_run *runs, size_t count)
{
    uint16_t size_class = 0;
    while ((size_t)SMALLEST_RUNS << size_class < count)
        size_class++;
    clock_release(*clock);
    struct clock *stored = pool_take(&pools[size_class], class_bytes(size_class));
    *clock = stored ? stored : clock_retain(&clock_everything);
    if (stored) {
        *stored = (struct clock){1, (uint16_t)count, size_class};
        memcpy(stored->runs, runs, count * sizeof *runs);
    }
}

/* How many times of how many actors are added by giving runs[0] and runs[1] the greater level. */
static double cost_of_merging(const struct clock_run *runs, actor_id end)
{
    if (runs[0].level < runs[1].level)
        return (double)(runs[1].level - runs[0].level) * (double)(runs[1].first - runs[0].first);
    return (double)(runs[0].level - runs[1].level) * (double)(end - runs[1].first);
}

/* Merges neighbouring runs until few enough are left, the cheapest first. The last run stays. */
static COLD size_t round_up(struct clock_run *runs, size_t count)
{
    for (double allowed = 4; count > CLOCK_MAX_RUNS;) {
        size_t kept = 1;
        for (size_t next = 1; next < count; next++) {
            struct clock_run *pair = &runs[kept - 1];
            pair[1] = runs[next];
            if (next + 1 == count || cost_of_merging(pair, runs[next + 1].first) > allowed)
                kept++;
            else if (pair[0].level != pair[1].level)
                pair[0].level = (MAX(pair[0].level, pair[1].level) + 1) / 2 * 2; /* not exact */
        }
        count = kept;
        allowed *= 2;
    }
    return count;
}

static struct clock_run result[2 * CLOCK_MAX_RUNS];

static void store_result(struct clock **clock, size_t count)
{
    store(clock, result, UNLIKELY(count > CLOCK_MAX_RUNS) ? round_up(result, count) : count);
}

/* Two clocks side by side, at the first actor of a stretch in which neither's level changes. */
struct joint_walk {
    struct clock_runs own, other; /* the runs that are still ahead */
    actor_id first;
    clock_level own_level, other_level;
};

static ALWAYS_INLINE actor_id next_change(struct clock_runs ahead)
{
    return ahead.count ? ahead.items->first : UINT64_MAX;
}

static ALWAYS_INLINE void pass_run_at(struct clock_runs *ahead, actor_id first, clock_level *level)
{
    if (ahead->count && ahead->items->first == first) {
        *level = ahead->items++->level;
        ahead->count--;
    }
}

/* Moves to the next stretch; false after the last. */
static ALWAYS_INLINE bool walk_on(struct joint_walk *walk)
{
    if (!walk->own.count && !walk->other.count)
        return false;
    walk->first = MIN(next_change(walk->own), next_change(walk->other));
    pass_run_at(&walk->own, walk->first, &walk->own_level);
    pass_run_at(&walk->other, walk->first, &walk->other_level);
    return true;
}

bool clock_covers(const struct clock *clock, const struct clock *other)
{
    if (clock == other)
        return true;
    for (struct joint_walk walk = {clock_runs(clock), .other = clock_runs(other)}; walk_on(&walk);)
        if (walk.own_level < walk.other_level)
            return false;
    return true;
}

static ALWAYS_INLINE bool combine(struct clock **clock, struct clock_runs other, clock_rule *rule)
{
    clock_level previous = 0;
    size_t count = 0;
    bool has_changed = false;
    for (struct joint_walk walk = {clock_runs(*clock), .other = other}; walk_on(&walk);) {
        clock_level level = rule(walk.own_level, walk.other_level);
        has_changed |= level != walk.own_level;
        if (level != previous)
            result[count++] = (struct clock_run){walk.first, level};
        previous = level;
    }
    if (has_changed)
        store_result(clock, count);
    return has_changed;
}

bool clock_combine(struct clock **clock, struct clock_runs other, clock_rule *rule)
{
    return combine(clock, other, rule);
}

static clock_level greater(clock_level own, clock_level other)
{
    return MAX(own, other);
}

static inline size_t append_run(size_t count, actor_id first, clock_level level)
{
    if (level != (count > 0 ? result[count - 1].level : 0))
        result[count++] = (struct clock_run){first, level};
    return count;
}

static NOINLINE bool raise_among_runs(struct clock **clock, actor_id first, actor_id end,
                                      clock_level level)
{
    struct clock_runs own = clock_runs(*clock);
    size_t i = 0, count = 0;
    for (; i < own.count && own.items[i].first < first; i++)
        result[count++] = own.items[i];
    i += i < own.count && own.items[i].first == first;
    clock_level current = i > 0 ? own.items[i - 1].level : 0;
    bool has_changed = current < level;
    count = append_run(count, first, MAX(current, level));
    for (; i < own.count && own.items[i].first < end; i++) {
        current = own.items[i].level;
        has_changed |= current < level;
        count = append_run(count, own.items[i].first, MAX(current, level));
    }
    if (!has_changed)
        return false;
    if (i == own.count || own.items[i].first > end)
        count = append_run(count, end, current);
    for (; i < own.count; i++)
        count = append_run(count, own.items[i].first, own.items[i].level);
    store_result(clock, count);
    return true;
}

/* Whether the clock knows only of actors in the range, and less than `level` of each. */
static inline bool is_superseded(struct clock_runs own, actor_id first, actor_id end,
                                 clock_level level)
{
    if (own.count == 0)
        return level > 0;
    const struct clock_run *last = &own.items[own.count - 1];
    if (own.items[0].first < first || last->first > end || last->level != 0)
        return false;
    for (const struct clock_run *run = own.items; run < last; run++)
        if (run->level >= level)
            return false;
    return true;
}

/* The join with one range of actors, which is what most events and collectives come down to. */
static bool raise_range(struct clock **clock, actor_id first, actor_id end, clock_level level)
{
    if (!is_superseded(clock_runs(*clock), first, end, level))
        return raise_among_runs(clock, first, end, level);
    store(clock, (const struct clock_run[]){{first, level}, {end, 0}}, 2);
    return true;
}

static NOINLINE bool join_runs(struct clock **clock, struct clock_runs other)
{
    if (clock_runs(*clock).count > 0)
        return combine(clock, other, greater);
    store(clock, other.items, other.count);
    return true;
}

bool clock_join(struct clock **clock, struct clock_runs other)
{
    if (other.count == 2 && other.items[1].level == 0)
        return raise_range(clock, other.items[0].first, other.items[1].first, other.items[0].level);
    return other.count > 0 && join_runs(clock, other);
}

bool clock_add(struct clock **clock, struct stamp stamp)
{
    return raise_range(clock, stamp.actor, stamp.actor + 1, level_of(stamp.time, true));
}

static clock_level unless_listed(clock_level own, clock_level listed)
{
    return listed && level_is_exact(listed) ? 0 : own;
}

void clock_forget(struct clock **clock, struct clock_runs actors)
{
    clock_combine(clock, actors, unless_listed);
}

void clock_forget_actor(struct clock **clock, actor_id actor)
{
    const struct clock_run runs[] = {{actor, level_of(1, true)}, {actor + 1, 0}};
    clock_forget(clock, (struct clock_runs){runs, LENGTH_OF(runs)});
}

clock_level clock_level_at(const struct clock *clock, actor_id actor)
{
    size_t low = 0, high = clock ? clock->count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->runs[middle].first <= actor)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? clock->runs[low - 1].level : 0;
}

enum precedence stamp_precedes(struct stamp stamp, const struct clock *clock)
{
    clock_level level = clock_level_at(clock, stamp.actor);
    if (stamp.time > level_time(level))
        return PRECEDES_NOT;
    return level_is_exact(level) ? PRECEDES : PRECEDES_IF_ROUNDED;
}

uint64_t clock_latest(struct clock_runs runs)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < runs.count; i++)
        if (level_time(runs.items[i].level) < CLOCK_END_OF_TIME)
            latest = MAX(latest, level_time(runs.items[i].level));
    return latest;
}
