/* Seeded property tests: each structure is held against a plain model. */
#include "state/datatype/intersection.h"
#include "state/rma/attachments.h"
#include "state/rma/order/handoff.h"
#include "state/rma/order/timeline.h"
#include "state/rma/records/lattice.h"
#include "state/rma/records/sweep.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static uint64_t seed = 1;

static int below(int limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}

enum { EVENTS = 150, MOST_RANKS = 80 };

struct event {
    int rank;
    uint64_t time;
    struct ticks view, sent;
    bool follows[EVENTS];
};

/* Each event may first receive what an earlier one sent. */
static void play(struct event *events, int rank_count)
{
    static struct timeline ranks[MOST_RANKS];
    int latest[MOST_RANKS];
    for (int rank = 0; rank < rank_count; rank++) {
        timeline = (struct timeline){0};
        timeline_start(rank, rank_count);
        ranks[rank] = timeline;
        latest[rank] = -1;
    }
    for (int i = 0; i < EVENTS; i++) {
        struct event *event = &events[i];
        *event = (struct event){.rank = below(rank_count)};
        timeline = ranks[event->rank];
        int causes[] = {latest[event->rank], i > 0 && below(2) ? below(i) : -1};
        if (causes[1] >= 0)
            timeline_learn(events[causes[1]].sent.of);
        for (int c = 0; c < 2; c++)
            for (int j = 0; j <= causes[c]; j++)
                event->follows[j] |= j == causes[c] || events[causes[c]].follows[j];
        event->view = timeline.view;
        event->time = timeline_tick();
        timeline_read(event->sent.of);
        ranks[event->rank] = timeline;
        latest[event->rank] = i;
    }
}

static void clocks_miss_no_order_and_are_exact_for_few_ranks(void **state)
{
    (void)state;
    static struct event events[EVENTS];
    for (int round = 0; round < 100; round++) {
        int rank_count = 2 + below(MOST_RANKS - 1);
        play(events, rank_count);
        for (const struct event *b = events; b < events + EVENTS; b++) {
            for (const struct event *a = events; a < events + EVENTS; a++) {
                bool seems_before = a->time <= b->view.of[ticks_slot(a->rank)];
                if (a->rank != b->rank && (b->follows[a - events] || rank_count <= CLOCK_MAX_SLOTS))
                    assert_int_equal(seems_before, b->follows[a - events]);
            }
        }
    }
}

/* Rank r acquires channel r, acts, and releases channel r + 1; unless it releases too early. */
static void handoffs_order_a_chain_up_to_its_break(void **state)
{
    (void)state;
    for (int round = 0; round < 100; round++) {
        int rank_count = 2 + below(CLOCK_MAX_SLOTS - 1), hasty = below(rank_count);
        struct ticks views[CLOCK_MAX_SLOTS];
        uint64_t done[CLOCK_MAX_SLOTS];
        struct handoffs all, own;
        handoffs_init(&all, rank_count);
        for (int rank = rank_count - 1; rank >= 0; rank--) {
            timeline = (struct timeline){0};
            timeline_start(rank, rank_count);
            handoff_forget();
            if (rank == hasty)
                handoff_release(CHANNEL_FIRST_HASHED + rank + 1);
            handoff_acquire(CHANNEL_FIRST_HASHED + rank);
            views[rank] = timeline.view;
            done[rank] = timeline_tick();
            if (rank != hasty)
                handoff_release(CHANNEL_FIRST_HASHED + rank + 1);
            handoffs_init(&own, rank_count);
            handoffs_add_own(&own, CHANNEL_MESSAGES);
            handoffs_join(&all, own.words, handoffs_word_count(&own));
            handoffs_free(&own);
        }
        for (int b = 0; b < rank_count; b++) {
            handoffs_widen(&all, false, views[b].of);
            for (int a = 0; a < rank_count; a++)
                if (a != b)
                    assert_int_equal(done[a] <= views[b].of[a],
                                     a < b && !(a <= hasty && hasty < b));
        }
        handoffs_free(&all);
    }
}

enum { RECORDS = 60 };

static bool visited[RECORDS][RECORDS];

/* Far more classes than the sweep keeps apart. */
static uint64_t class_of(const struct access_record *record)
{
    return record->op;
}

static void visit(struct sweep *sweep, struct series a, struct series b)
{
    (void)sweep;
    for (uint32_t i = 0; i < a.count; i++)
        for (uint32_t j = 0; j < b.count; j++)
            visited[a.first[i].issued][b.first[j].issued] = true;
}

static void the_sweep_visits_every_pair_that_may_conflict(void **state)
{
    (void)state;
    for (int round = 0; round < 300; round++) {
        struct access_record records[RECORDS];
        int room = 1 + below(200), classes = 1 + below(12);
        for (int i = 0; i < RECORDS; i++) {
            int low = below(room);
            records[i] = (struct access_record){
                .low = low, .high = low + 1 + below(8), .op = below(classes), .issued = i};
        }
        memset(visited, 0, sizeof visited);
        assert_int_equal(sweep_sort(records, RECORDS), RECORDS);
        assert_true(sweep_run(&(struct sweep){class_of, visit}, records, RECORDS));
        for (const struct access_record *a = records; a < records + RECORDS; a++) {
            for (const struct access_record *b = records; b < a; b++) {
                bool was_visited = visited[a->issued][b->issued] || visited[b->issued][a->issued];
                bool meet = a->low < b->high && b->low < a->high;
                if (!meet || a->op != b->op || a->op == SWEEP_NO_CLASS)
                    assert_int_equal(was_visited, meet);
            }
        }
    }
}

static bool ends_first(const struct access_record *a, const struct access_record *b, void *context)
{
    (void)context;
    return a->done <= b->issued;
}

static void an_unordered_pair_is_found_if_there_is_one(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        enum { LENGTH = 5 };
        struct access_record sides[2][LENGTH];
        for (int side = 0; side < 2; side++)
            for (int i = 0, time = 0; i < LENGTH; i++, time++) {
                time += below(30);
                sides[side][i] = (struct access_record){.issued = time, .done = time + 2};
            }
        bool exists = false;
        for (int i = 0; i < LENGTH * LENGTH; i++)
            exists |= !ends_first(&sides[0][i / LENGTH], &sides[1][i % LENGTH], NULL) &&
                      !ends_first(&sides[1][i % LENGTH], &sides[0][i / LENGTH], NULL);
        const struct access_record *a, *b;
        assert_int_equal(series_find_unordered((struct series){sides[0], LENGTH},
                                               (struct series){sides[1], LENGTH}, ends_first, NULL,
                                               &a, &b),
                         exists);
    }
}

enum { SPACE = 1024 };

static void draw(struct lattice *lattice, struct lattice_type *cache, bool *bytes)
{
    struct access_record record = {0};
    for (struct lattice part; lattice_take(lattice, &part);) {
        assert_true(lattice_describe(&part, cache, &record));
        for (int64_t byte = record.low; byte < record.high; byte++)
            bytes[byte] |= region_intersects_range(record_region(&record), byte, byte + 1, NULL);
    }
}

static void lattices_hold_exactly_the_bytes_of_their_rows(void **state)
{
    (void)state;
    struct lattice_type cache = {0};
    for (int round = 0; round < 500; round++) {
        bool expected[SPACE] = {false}, drawn[SPACE] = {false};
        struct lattice lattice = {0};
        int size = 1 + below(4), length = 1 + below(5), stride = below(21) - 10;
        int row_stride = below(81) - 40;
        for (int row = 0, rows = 1 + below(8); row < rows; row++) {
            int first = SPACE / 2 + (below(6) ? row : below(8)) * row_stride + (below(10) ? 0 : 3);
            for (int piece = 0; piece < length; piece++)
                memset(expected + first + piece * stride, true, size);
            struct lattice next = lattice_row(first, size, length, stride);
            if (!lattice_add_row(&lattice, &next)) {
                draw(&lattice, &cache, drawn);
                lattice = next;
            }
        }
        draw(&lattice, &cache, drawn);
        assert_memory_equal(drawn, expected, sizeof drawn);
    }
    datatype_release(cache.type);
}

static void gaps_are_the_bytes_that_are_not_attached(void **state)
{
    (void)state;
    enum { BLOCKS = 16, BLOCK_BYTES = 8 };
    struct attachments *attachments = attachments_new();
    int ends[BLOCKS + 4] = {0};
    for (uint64_t now = 1; now < 3000; now++) {
        int block = below(BLOCKS), base = block * BLOCK_BYTES;
        assert_int_equal(attachments_remove(attachments, base, now, NULL), ends[block] != 0);
        ends[block] = ends[block] ? 0 : base + BLOCK_BYTES - below(2);
        if (ends[block])
            attachments_add(attachments, base, ends[block]);
        int low = below(BLOCKS * BLOCK_BYTES), size = 1 + below(20), expected = low;
        while (expected < low + size && expected < ends[expected / BLOCK_BYTES])
            expected++;
        int64_t gap = low + size;
        struct region region = {(char *)(intptr_t)low, size, datatype_byte()};
        attachments_find_gap(attachments, region, now, &gap);
        assert_int_equal(gap, expected);
    }
    attachments_free(attachments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_miss_no_order_and_are_exact_for_few_ranks),
        cmocka_unit_test(handoffs_order_a_chain_up_to_its_break),
        cmocka_unit_test(the_sweep_visits_every_pair_that_may_conflict),
        cmocka_unit_test(an_unordered_pair_is_found_if_there_is_one),
        cmocka_unit_test(lattices_hold_exactly_the_bytes_of_their_rows),
        cmocka_unit_test(gaps_are_the_bytes_that_are_not_attached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
