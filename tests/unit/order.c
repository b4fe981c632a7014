/* The model of happens-before: random programs against the transitive closure of their order, and
 * the size of clocks in a job of 100,000 ranks. */
#include "state/order/encoding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/param.h>

#include <cmocka.h>

static uint64_t seed = 1;

static int below(int limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)MAX(limit, 1));
}

/* Merges `count` parts into the first, pair by pair as the ranks do. Returns the largest size. */
static size_t merge_parts(struct byte_buffer *parts, int count)
{
    size_t largest = 0;
    for (int step = 1; step < count; step *= 2) {
        for (struct byte_buffer *a = parts, *b = a + step; b < parts + count;
             a += 2 * step, b += 2 * step) {
            struct byte_buffer merged = {0};
            order_merge(&merged, a->bytes, a->size, b->bytes, b->size);
            largest = MAX(largest, merged.size);
            byte_buffer_swap(a, &merged);
            byte_buffer_free(&merged);
            byte_buffer_free(b);
        }
    }
    return largest;
}

enum { MOST_EVENTS = 1500, MOST_ACTORS = 2400, OBJECTS = 3, IN_FLIGHT = 16 };

/* The brute force: the set of all events that come before some point. */
struct past {
    uint64_t bits[MOST_EVENTS / 64 + 1];
};

static void past_add(struct past *past, const struct past *other)
{
    for (size_t i = 0; i < LENGTH_OF(past->bits); i++)
        past->bits[i] |= other->bits[i];
}

/* A message, or a nonblocking collective, on its way. */
struct transit {
    struct byte_buffer bytes;
    struct past past;
    int receiver;
};

static struct program {
    int rank_count, event_count;
    struct actor actors[MOST_ACTORS];
    struct past pasts[MOST_ACTORS];
    struct stamp events[MOST_EVENTS];
    struct transit transits[IN_FLIGHT];
} program;

static unsigned rounded_count;

static void make_event(int actor)
{
    struct actor *self = &program.actors[actor];
    uint64_t *past = program.pasts[actor].bits;
    for (int i = 0; i < program.event_count; i++) {
        if (program.events[i].actor == self->id)
            continue;
        enum precedence precedence = stamp_precedes(program.events[i], self->known);
        rounded_count += precedence == PRECEDES_IF_ROUNDED;
        if (precedence != PRECEDES_IF_ROUNDED &&
            (precedence == PRECEDES) != (past[i / 64] >> i % 64 & 1))
            fail_msg("event %d and event %d", i, program.event_count);
    }
    past[program.event_count / 64] |= (uint64_t)1 << program.event_count % 64;
    program.events[program.event_count++] = (struct stamp){self->id, order_event(self)};
}

static void receive(struct transit *transit)
{
    int actor = transit->receiver;
    order_read(&program.actors[actor], transit->bytes.bytes, transit->bytes.size, true);
    past_add(&program.pasts[actor], &transit->past);
    byte_buffer_free(&transit->bytes);
    transit->past = (struct past){0};
}

/* The message takes the place of a random older one, which is received now, so they overtake. */
static void send(int sender, int receiver, int round)
{
    struct transit *transit = &program.transits[below(IN_FLIGHT)];
    receive(transit);
    /* All ranks live in this one process, so each pair of them needs a number of its own. */
    int pair = (round * MOST_ACTORS + sender) * 8 + receiver;
    struct byte_buffer sent = {0};
    if (receiver < 8)
        order_write_news(&sent, &program.actors[sender], pair);
    else
        order_write(&sent, &program.actors[sender]);
    order_expand(pair, sent.bytes, sent.size, &transit->bytes);
    byte_buffer_free(&sent);
    transit->past = program.pasts[sender];
    transit->receiver = receiver;
}

enum shape { TO_ALL, FROM_ROOT, TO_ROOT, NONBLOCKING, SHAPE_COUNT };

static void collective(enum shape shape, int first, int stride)
{
    static int members[MOST_ACTORS];
    static struct byte_buffer parts[MOST_ACTORS];
    int count = 0;
    for (int rank = first; rank < program.rank_count; rank += stride)
        members[count++] = rank;
    int root = below(count);
    struct past past = {0};
    for (int i = 0; i < count; i++) {
        if (shape == (i == root ? TO_ROOT : FROM_ROOT))
            continue;
        const struct actor *member = &program.actors[members[i]];
        if (shape == TO_ALL && count == program.rank_count)
            order_write_blocked_with_all(&parts[i], member, count);
        else
            (shape == NONBLOCKING ? order_write : order_write_blocked)(&parts[i], member);
        past_add(&past, &program.pasts[members[i]]);
    }
    merge_parts(parts, count);
    if (shape == NONBLOCKING && program.event_count < MOST_EVENTS)
        make_event(members[root]);
    for (int i = 0; i < count; i++) {
        bool is_ordered = shape != (i == root ? FROM_ROOT : TO_ROOT);
        order_read(&program.actors[members[i]], parts[0].bytes, parts[0].size, is_ordered);
        if (is_ordered)
            past_add(&program.pasts[members[i]], &past);
    }
    byte_buffer_free(&parts[0]);
}

static void run_program(int rank_count, int event_count)
{
    static int round;
    struct clock *objects[OBJECTS] = {0};
    struct past object_pasts[OBJECTS] = {0};
    memset(&program, 0, sizeof program);
    program.rank_count = rank_count;
    for (int rank = 0; rank < rank_count; rank++)
        program.actors[rank].id = rank;
    for (round++; program.event_count < event_count;) {
        int rank = below(rank_count), object = below(OBJECTS);
        int choice = below(100);
        if (choice < 40) {
            make_event(rank);
        } else if (choice < 75) {
            send(rank, below(below(2) ? MIN(rank_count, 8) : rank_count), round);
        } else if (choice < 87) {
            order_release(&program.actors[rank], &objects[object]);
            past_add(&object_pasts[object], &program.pasts[rank]);
        } else if (choice < 99) {
            order_acquire(&program.actors[rank], clock_runs(objects[object]));
            past_add(&program.pasts[rank], &object_pasts[object]);
        } else {
            collective(below(SHAPE_COUNT), below(2) ? 0 : rank, 1 + below(3));
        }
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        receive(&program.transits[i]);
    for (int rank = 0; rank < rank_count; rank++)
        clock_release(program.actors[rank].known);
    for (int object = 0; object < OBJECTS; object++)
        clock_release(objects[object]);
}

static void order_is_exact_while_clocks_have_room(void **state)
{
    (void)state;
    rounded_count = 0;
    for (int round = 0; round < 100; round++)
        run_program(1 + below(240), 400);
    assert_int_equal(rounded_count, 0);
}

static void beyond_that_every_doubtful_answer_says_so(void **state)
{
    (void)state;
    rounded_count = 0;
    for (int round = 0; round < 3; round++)
        run_program(MOST_ACTORS / (1 + round), MOST_EVENTS);
    assert_true(rounded_count > 0);
}

static void a_large_clock_is_sent_to_a_rank_once(void **state)
{
    (void)state;
    struct actor actor = {1000, .known = NULL};
    for (int rank = 0; rank < 100; rank++)
        clock_add(&actor.known, (struct stamp){rank, 1 + rank});
    const size_t runs[] = {101, 0, 2};
    for (int i = 0; i < 3; i++) {
        struct byte_buffer sent = {0};
        if (i == 2)
            order_event(&actor);
        order_write_news(&sent, &actor, 0);
        assert_int_equal(sent.size, chunk_length(runs[i] * sizeof(struct clock_run)));
        byte_buffer_free(&sent);
    }
    clock_release(actor.known);
}

/* Ranks on a grid do uneven amounts of work, send to their six neighbours, and make an allreduce.
 */
static void clocks_stay_small_in_a_very_large_job(void **state)
{
    (void)state;
    enum { X = 50, Y = 50, RANKS = X * Y * 40 };
    static const int offsets[] = {1, -1, X, -X, X * Y, -X * Y};
    static struct actor actors[RANKS];
    static struct byte_buffer sent[RANKS];
    size_t largest_message = 0, largest_merge = 0, most_runs = 0;
    for (int step = 0; step < 2; step++) {
        for (int rank = 0; rank < RANKS; rank++) {
            actors[rank].id = rank;
            for (int events = 1 + below(20); events > 0; events--)
                order_event(&actors[rank]);
            order_write(&sent[rank], &actors[rank]);
            largest_message = MAX(largest_message, sent[rank].size);
        }
        for (int rank = 0; rank < RANKS; rank++) {
            for (size_t i = 0; i < LENGTH_OF(offsets); i++) {
                const struct byte_buffer *from = &sent[(rank + offsets[i] + RANKS) % RANKS];
                order_read(&actors[rank], from->bytes, from->size, true);
            }
            most_runs = MAX(most_runs, actors[rank].known->count);
        }
        /* Ranks 32 apart are no neighbours, and nothing has ordered them in this step. */
        struct stamp far = {actors[32].id, actors[32].last_event};
        assert_int_equal(stamp_precedes(far, actors[0].known), PRECEDES_NOT);
        assert_int_equal(stamp_precedes(far, actors[33].known), PRECEDES);

        for (int rank = 0; rank < RANKS; rank++) {
            sent[rank].size = 0;
            order_write_blocked(&sent[rank], &actors[rank]);
        }
        size_t largest = merge_parts(sent, RANKS);
        largest_merge = MAX(largest_merge, largest);
        for (int rank = 0; rank < RANKS; rank++) {
            order_read(&actors[rank], sent[0].bytes, sent[0].size, true);
            assert_int_equal(actors[rank].known->count, 2);
            assert_int_equal(stamp_precedes(far, actors[rank].known), PRECEDES);
        }
        byte_buffer_free(&sent[0]);
    }
    print_message("most runs %zu, largest message %zu bytes, largest merge %zu bytes\n", most_runs,
                  largest_message, largest_merge);
    assert_true(most_runs <= 16 && largest_message <= 72);
    assert_true(largest_merge <= CLOCK_MAX_RUNS * sizeof(struct clock_run) + 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_exact_while_clocks_have_room),
        cmocka_unit_test(beyond_that_every_doubtful_answer_says_so),
        cmocka_unit_test(a_large_clock_is_sent_to_a_rank_once),
        cmocka_unit_test(clocks_stay_small_in_a_very_large_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
