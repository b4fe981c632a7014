#include "state/rma/order/possible.h"

static struct own_use {
    uint64_t acquired_at, released_at;
    struct clock *knew; /* at the release; NULL if there was none */
} own_uses[SYNC_OBJECT_COUNT];

static sync_object used[SYNC_OBJECT_COUNT];
static unsigned used_count;

/* An object that is held, and has no acquired_at, was acquired at `held_since`. */
static uint32_t holds[SYNC_OBJECT_COUNT];
static uint64_t held_set[(SYNC_OBJECT_COUNT + 63) / 64];
static uint64_t hold_count, held_since;

bool possible_order_is_in_use, has_heard_from_others;

static struct own_use *use(sync_object number)
{
    if (!own_uses[number].acquired_at && !own_uses[number].knew)
        used[used_count++] = number;
    return &own_uses[number];
}

static NOINLINE void release_news(sync_object released)
{
    struct own_use *own = use(released);
    clock_release(own->knew);
    own->knew = clock_retain(order_process.known);
}

void possible_release_by_message(sync_object released)
{
    if (UNLIKELY(own_uses[released].knew != order_process.known))
        release_news(released);
    own_uses[released].released_at = order_process.now;
}

void possible_release(sync_object released)
{
    possible_release_by_message(released);
    possible_order_is_in_use = true;
}

void possible_acquire(sync_object acquired)
{
    if (!own_uses[acquired].acquired_at && !holds[acquired])
        use(acquired)->acquired_at = order_mark(&order_process);
}

void possible_acquire_by_message(sync_object acquired)
{
    possible_acquire(acquired);
    possible_order_is_in_use = has_heard_from_others = true;
}

void possible_hold(sync_object acquired)
{
    possible_acquire(acquired);
    holds[acquired]++;
    held_set[acquired / 64] |= (uint64_t)1 << acquired % 64;
    hold_count++;
}

void possible_let_go(sync_object acquired)
{
    hold_count--;
    if (--holds[acquired] > 0)
        return;
    held_set[acquired / 64] &= ~((uint64_t)1 << acquired % 64);
    if (!own_uses[acquired].acquired_at)
        use(acquired)->acquired_at = held_since;
}

void possible_postpone_releases(uint64_t since)
{
    for (const sync_object *number = used; number < used + used_count; number++)
        if (own_uses[*number].released_at >= since)
            own_uses[*number].released_at = order_process.now;
}

void possible_forget(void)
{
    while (used_count > 0) {
        struct own_use *own = &own_uses[used[--used_count]];
        clock_release(own->knew);
        *own = (struct own_use){0};
    }
    possible_order_is_in_use = false;
    if (hold_count > 0)
        held_since = order_mark(&order_process);
}

void possible_order_free(struct possible_order *order)
{
    VECTOR_EACH (object, &order->objects)
        for (unsigned i = 0; i < SYNC_CLOCK_COUNT; i++)
            clock_release(object->of[i]);
    VECTOR_FREE(&order->objects);
}

static struct clock **clocks_of(struct possible_order *order, sync_object number)
{
    if (!order->place[number]) {
        PEERS_INSIST(VECTOR_PUSH(&order->objects, (struct sync_clocks){.number = number}));
        order->place[number] = order->objects.count;
    }
    return order->objects.items[order->place[number] - 1].of;
}

static void add_use(struct clock **clocks, const struct own_use *own)
{
    actor_id self = order_process.id;
    if (own->knew) {
        clock_join(&clocks[RELEASERS_KNEW], clock_runs(own->knew));
        clock_forget_actor(&clocks[RELEASERS_KNEW], self);
        clock_add(&clocks[RELEASED_AT], (struct stamp){self, own->released_at});
    }
    if (own->acquired_at)
        clock_add(&clocks[ACQUIRED_AT], (struct stamp){self, CLOCK_END_OF_TIME - own->acquired_at});
}

static void add_own_use(struct possible_order *order, sync_object number, const struct own_use *own,
                        sync_object outside)
{
    add_use(clocks_of(order, number), own);
    if (number != ANY_MESSAGE && outside != ANY_MESSAGE)
        add_use(clocks_of(order, outside), own);
}

void possible_order_add_own(struct possible_order *order, sync_object outside)
{
    for (const sync_object *number = used; number < used + used_count; number++)
        add_own_use(order, *number, &own_uses[*number], outside);
    for (unsigned word = 0; word < LENGTH_OF(held_set); word++) {
        for (uint64_t bits = held_set[word]; bits; bits &= bits - 1) {
            sync_object number = word * 64 + __builtin_ctzll(bits);
            if (!own_uses[number].acquired_at)
                add_own_use(order, number, &(struct own_use){.acquired_at = held_since}, outside);
        }
    }
}

enum { TAG_UNSEEN = SYNC_OBJECT_COUNT * SYNC_CLOCK_COUNT };

void possible_order_write(const struct possible_order *order, struct byte_buffer *into)
{
    chunk_append(into, TAG_UNSEEN, &order->unseen, sizeof order->unseen);
    VECTOR_EACH (object, &order->objects)
        for (unsigned i = 0; i < SYNC_CLOCK_COUNT; i++)
            if (object->of[i])
                clock_write(into, object->number * SYNC_CLOCK_COUNT + i, object->of[i]);
}

void possible_order_add(struct possible_order *order, const void *bytes, size_t size)
{
    CHUNK_EACH (chunk, bytes, size) {
        if (chunk->tag >= TAG_UNSEEN)
            order->unseen |= *(const unsigned *)(const void *)chunk->bytes;
        else
            clock_join(
                &clocks_of(order, chunk->tag / SYNC_CLOCK_COUNT)[chunk->tag % SYNC_CLOCK_COUNT],
                clock_read(chunk));
    }
}

static clock_level if_followed(clock_level acquired, clock_level known)
{
    bool is_followed = acquired && level_time(known) >= CLOCK_END_OF_TIME - level_time(acquired);
    return level_of(is_followed, level_is_exact(acquired) && level_is_exact(known));
}

/* Adds the ranks whose acquire of the object the clock follows to a set of ranks. */
static void add_acquirers(struct possible_order *order, const struct clock *clock, unsigned number,
                          struct clock **set)
{
    struct clock *followed =
        order->place[number] ? clock_retain(clocks_of(order, number)[ACQUIRED_AT]) : NULL;
    clock_combine(&followed, clock_runs(clock), if_followed);
    for (size_t i = 0; i < clock_runs(followed).count; i++)
        order->has_used_rounding |= !level_is_exact(followed->runs[i].level);
    clock_join(set, clock_runs(followed));
    clock_release(followed);
}

/* A rank's acquire gains nothing from its own releases. */
static bool join_releases(struct clock **clock, const struct sync_clocks *object,
                          const struct clock *acquirers)
{
    struct clock *released = clock_retain(object->of[RELEASED_AT]);
    if (acquirers->count == 2 && acquirers->runs[0].first + 1 == acquirers->runs[1].first)
        clock_forget(&released, clock_runs(acquirers));
    bool has_grown = clock_join(clock, clock_runs(released));
    clock_release(released);
    return clock_join(clock, clock_runs(object->of[RELEASERS_KNEW])) || has_grown;
}

void possible_order_widen(struct possible_order *order, bool assumes_polling, struct clock **clock)
{
    enum { TO_UNWATCHED = (SYNC_OBJECT_UNWATCHED - SYNC_OBJECT_ANY_WORD) * OBJECTS_OF_A_KIND };
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        VECTOR_EACH (object, &order->objects) {
            if (!object->of[RELEASED_AT] && !object->of[RELEASERS_KNEW])
                continue;
            struct clock *acquirers = NULL;
            add_acquirers(order, *clock, object->number, &acquirers);
            if (assumes_polling && object->number != ANY_MESSAGE &&
                (object->number - 1) / OBJECTS_OF_A_KIND == SYNC_OBJECT_ANY_WORD)
                add_acquirers(order, *clock, object->number + TO_UNWATCHED, &acquirers);
            has_grown |= acquirers && join_releases(clock, object, acquirers);
            clock_release(acquirers);
        }
    }
}

bool possible_order_follows(struct possible_order *order, const struct clock *clock,
                            sync_object acquired)
{
    struct clock *acquirers = NULL;
    add_acquirers(order, clock, acquired, &acquirers);
    bool is_followed = acquirers != NULL;
    clock_release(acquirers);
    return is_followed;
}
