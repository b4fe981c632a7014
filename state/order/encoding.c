#include "state/order/encoding.h"

#include "base/hashing.h"

#include <sys/param.h>

enum {
    TAG_CLOCK = ORDER_FIRST_TAG,
    TAG_BLOCKED, /* the blocked members of a collective, all at the latest of their times */
    TAG_NEWS,    /* what the clock has gained since the last one for this receiver */
};

/* Up to this size, sending a whole clock is cheaper than finding out what is new in it. */
enum { FEW_RUNS = 16 };

/* All that has been sent to one rank, or received from it, under TAG_NEWS. */
struct told {
    int rank;
    struct clock *clock;
    UT_hash_handle hh;
};

static struct told *told_by_us, *told_to_us;

static struct clock **told_so_far(struct told **table, int rank)
{
    struct told *told;
    PEERS_FIND_OR_ADD(*table, rank, rank, told);
    return &told->clock;
}

void clock_write(struct byte_buffer *into, uint32_t tag, const struct clock *clock)
{
    struct clock_runs runs = clock_runs(clock);
    chunk_append(into, tag, runs.items, runs.count * sizeof *runs.items);
}

struct clock_runs clock_read(const struct chunk *chunk)
{
    if (!chunk || chunk->size > CLOCK_MAX_RUNS * sizeof(struct clock_run))
        return (struct clock_runs){0};
    return (struct clock_runs){(const void *)chunk->bytes, chunk->size / sizeof(struct clock_run)};
}

static void write_and_release(struct byte_buffer *into, uint32_t tag, struct clock *clock)
{
    if (clock_runs(clock).count > 0 || tag == TAG_NEWS)
        clock_write(into, tag, clock);
    clock_release(clock);
}

void order_write(struct byte_buffer *into, const struct actor *actor)
{
    /* Until the actor makes an event or learns something, each message gets the same clock. */
    static struct {
        struct clock *known, *whole;
        struct stamp own;
    } last;
    if (!last.whole || last.known != actor->known || last.own.actor != actor->id ||
        last.own.time != actor->last_event) {
        clock_release(last.known);
        clock_release(last.whole);
        last.known = clock_retain(actor->known);
        last.own = (struct stamp){actor->id, actor->last_event};
        last.whole = NULL;
        order_release(actor, &last.whole);
    }
    if (clock_runs(last.whole).count > 0)
        clock_write(into, TAG_CLOCK, last.whole);
}

struct clock_runs order_find_clock(const void *bytes, size_t size)
{
    return clock_read(chunk_find(bytes, size, TAG_CLOCK));
}

static clock_level if_greater(clock_level own, clock_level other)
{
    return own > other ? own : 0;
}

void order_write_news(struct byte_buffer *into, const struct actor *actor, int receiver)
{
    if (clock_runs(actor->known).count <= FEW_RUNS) {
        order_write(into, actor);
        return;
    }
    struct clock **told = told_so_far(&told_by_us, receiver), *news = NULL;
    order_release(actor, &news);
    clock_combine(&news, clock_runs(*told), if_greater);
    clock_join(told, clock_runs(news));
    write_and_release(into, TAG_NEWS, news);
}

void order_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into)
{
    CHUNK_EACH (chunk, bytes, size) {
        if (chunk->tag != TAG_NEWS) {
            chunk_copy(into, chunk);
            continue;
        }
        struct clock **told = told_so_far(&told_to_us, sender);
        clock_join(told, clock_read(chunk));
        clock_write(into, TAG_CLOCK, *told);
    }
}

static void write_range(struct byte_buffer *into, actor_id first, actor_id end, clock_level level)
{
    struct clock_run *runs = chunk_add(into, TAG_BLOCKED, 2 * sizeof *runs);
    runs[0] = (struct clock_run){first, level};
    runs[1] = (struct clock_run){end, 0};
}

static void write_own_time(struct byte_buffer *into, const struct actor *actor)
{
    write_range(into, actor->id, actor->id + 1, level_of(MAX(actor->now, 1), true));
}

void order_write_blocked(struct byte_buffer *into, const struct actor *actor)
{
    write_own_time(into, actor);
    if (clock_runs(actor->known).count > 0)
        clock_write(into, TAG_CLOCK, actor->known);
}

static bool lies_within(struct clock_runs runs, actor_id first, actor_id end)
{
    const struct clock_run *last = runs.count ? &runs.items[runs.count - 1] : NULL;
    return !last || (runs.items[0].first >= first && last->first <= end && last->level == 0);
}

void order_write_blocked_with_all(struct byte_buffer *into, const struct actor *actor,
                                  int world_size)
{
    if (lies_within(clock_runs(actor->known), 0, world_size))
        write_own_time(into, actor);
    else
        order_write_blocked(into, actor);
}

static clock_level moved_to_other(clock_level own, clock_level other)
{
    return own ? level_of(MAX(level_time(own), level_time(other)), level_is_exact(own)) : 0;
}

/* One set of a collective's members. */
struct members {
    struct clock_runs blocked, known;
};

static ALWAYS_INLINE struct members read_members(const void *bytes, size_t size)
{
    struct members members = {0};
    CHUNK_EACH (chunk, bytes, size) {
        if (chunk->tag == TAG_BLOCKED)
            members.blocked = clock_read(chunk);
        else if (chunk->tag == TAG_CLOCK)
            members.known = clock_read(chunk);
    }
    return members;
}

static bool is_exact_range(struct clock_runs runs)
{
    return runs.count == 2 && runs.items[1].level == 0 && level_is_exact(runs.items[0].level);
}

/* Mostly the two are neighbouring ranges of blocked ranks, which need no general arithmetic. */
static bool merge_neighbours(struct byte_buffer *into, struct members a, struct members b)
{
    if (!is_exact_range(a.blocked) || !is_exact_range(b.blocked) ||
        a.blocked.items[1].first != b.blocked.items[0].first)
        return false;
    actor_id first = a.blocked.items[0].first, end = b.blocked.items[1].first;
    if (!lies_within(a.known, first, end) || !lies_within(b.known, first, end))
        return false;
    write_range(into, first, end, MAX(a.blocked.items[0].level, b.blocked.items[0].level));
    return true;
}

void order_merge(struct byte_buffer *into, const void *first, size_t first_size, const void *second,
                 size_t second_size)
{
    struct members a = read_members(first, first_size), b = read_members(second, second_size);
    if (merge_neighbours(into, a, b))
        return;
    struct clock *known = NULL, *blocked = NULL;
    clock_join(&blocked, a.blocked);
    clock_join(&blocked, b.blocked);
    const struct clock_run latest = {0, level_of(clock_latest(clock_runs(blocked)), true)};
    clock_combine(&blocked, (struct clock_runs){&latest, 1}, moved_to_other);
    clock_join(&known, a.known);
    clock_join(&known, b.known);
    clock_forget(&known, clock_runs(blocked));
    write_and_release(into, TAG_BLOCKED, blocked);
    write_and_release(into, TAG_CLOCK, known);
}

static struct clock_runs only_blocked(const struct chunk *chunk, size_t size)
{
    bool is_alone = size == chunk_length(2 * sizeof(struct clock_run)) && chunk->tag == TAG_BLOCKED;
    return clock_read(is_alone ? chunk : NULL);
}

bool order_merge_in_place(void *into, const void *other, size_t size)
{
    struct clock_runs a = only_blocked(into, size), b = only_blocked(other, size);
    if (!is_exact_range(a) || !is_exact_range(b) || a.items[1].first != b.items[0].first)
        return false;
    struct clock_run *runs = (struct clock_run *)((struct chunk *)into + 1);
    runs[0].level = MAX(runs[0].level, b.items[0].level);
    runs[1].first = b.items[1].first;
    return true;
}

void order_read(struct actor *actor, const void *bytes, size_t size, bool is_ordered)
{
    /* The others take all of this actor's events up to the common time as past. */
    struct members members = read_members(bytes, size);
    actor->now = MAX(actor->now, clock_latest(members.blocked));
    if (is_ordered && members.blocked.count > 0)
        order_acquire(actor, members.blocked);
    if (is_ordered && members.known.count > 0)
        order_acquire(actor, members.known);
}
