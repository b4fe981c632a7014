#include "state/order/encoding.h"

#include "base/hashing.h"

#include <sys/param.h>

enum {
    TAG_CLOCK = ORDER_FIRST_TAG,
    TAG_BLOCKED, /* the blocked members of a collective, all at the latest of their times */
    TAG_NEWS,    /* plus the number of the sending thread */
};

/* Up to this size, sending a whole clock is cheaper than finding out what is new in it. */
enum { FEW_RUNS = 16 };

/* What one thread has told one rank so far. */
struct told {
    actor_id key; /* the other end's rank, and the sending thread */
    struct clock *clock;
    UT_hash_handle hh;
};

static struct told *told_by_us, *told_to_us;

static struct clock **told_so_far(struct told **table, int rank, uint32_t thread)
{
    actor_id key = actor_of(rank, thread);
    struct told *told;
    HASH_FIND(hh, *table, &key, sizeof key, told);
    if (!told) {
        told = peers_allocate(sizeof *told);
        told->key = key;
        PEERS_HASH_INSIST(told, HASH_ADD(hh, *table, key, sizeof key, told));
    }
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
    if (clock_runs(clock).count > 0 || tag >= TAG_NEWS)
        clock_write(into, tag, clock);
    clock_release(clock);
}

void order_write(struct byte_buffer *into, const struct actor *actor)
{
    struct clock *clock = NULL;
    order_release(actor, &clock);
    write_and_release(into, TAG_CLOCK, clock);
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
    uint32_t thread = actor->id >> 32;
    struct clock **told = told_so_far(&told_by_us, receiver, thread), *news = NULL;
    order_release(actor, &news);
    clock_combine(&news, clock_runs(*told), if_greater);
    clock_join(told, clock_runs(news));
    write_and_release(into, TAG_NEWS + thread, news);
}

void order_expand(int sender, const void *bytes, size_t size, struct byte_buffer *into)
{
    CHUNK_EACH (chunk, bytes, size) {
        if (chunk->tag < TAG_NEWS) {
            chunk_copy(into, chunk);
            continue;
        }
        struct clock **told = told_so_far(&told_to_us, sender, chunk->tag - TAG_NEWS);
        clock_join(told, clock_read(chunk));
        clock_write(into, TAG_CLOCK, *told);
    }
}

void order_write_blocked(struct byte_buffer *into, const struct actor *actor)
{
    struct clock *blocked = NULL;
    clock_add(&blocked, (struct stamp){actor->id, MAX(actor->now, 1)});
    write_and_release(into, TAG_BLOCKED, blocked);
    write_and_release(into, TAG_CLOCK, clock_retain(actor->known));
}

static void join_chunk(struct clock **clock, const void *bytes, size_t size, uint32_t tag)
{
    clock_join(clock, clock_read(chunk_find(bytes, size, tag)));
}

static clock_level moved_to_other(clock_level own, clock_level other)
{
    return own ? level_of(MAX(level_time(own), level_time(other)), level_is_exact(own)) : 0;
}

void order_merge(struct byte_buffer *into, const void *first, size_t first_size, const void *second,
                 size_t second_size)
{
    struct clock *known = NULL, *blocked = NULL;
    join_chunk(&blocked, first, first_size, TAG_BLOCKED);
    join_chunk(&blocked, second, second_size, TAG_BLOCKED);
    const struct clock_run latest = {0, level_of(clock_latest(clock_runs(blocked)), true)};
    clock_combine(&blocked, (struct clock_runs){&latest, 1}, moved_to_other);
    join_chunk(&known, first, first_size, TAG_CLOCK);
    join_chunk(&known, second, second_size, TAG_CLOCK);
    clock_forget(&known, clock_runs(blocked));
    write_and_release(into, TAG_BLOCKED, blocked);
    write_and_release(into, TAG_CLOCK, known);
}

void order_read(struct actor *actor, const void *bytes, size_t size, bool is_ordered)
{
    /* The others take all of this actor's events up to the common time as past. */
    struct clock_runs blocked = clock_read(chunk_find(bytes, size, TAG_BLOCKED));
    actor->now = MAX(actor->now, clock_latest(blocked));
    if (!is_ordered)
        return;
    if (blocked.count > 0)
        order_acquire(actor, blocked);
    order_acquire(actor, order_find_clock(bytes, size));
}
