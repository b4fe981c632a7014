/* Seeded property tests: each structure is held against a plain model. */
#include "state/datatype/builder.h"
#include "state/datatype/intersection.h"
#include "state/rma/attachments.h"
#include "state/rma/order/possible.h"
#include "state/rma/records/strided.h"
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

/* Rank r acquires object r, acts, and releases object r + 1; unless it releases too early. */
static void possible_order_follows_a_chain_up_to_its_break(void **state)
{
    (void)state;
    enum { MOST_RANKS = 80 };
    for (int round = 0; round < 30; round++) {
        int rank_count = 2 + below(MOST_RANKS - 1), hasty = below(rank_count);
        struct clock *clocks[MOST_RANKS];
        struct stamp done[MOST_RANKS];
        struct possible_order all = {0};
        for (int rank = rank_count - 1; rank >= 0; rank--) {
            order_process = (struct actor){rank, .known = clock_retain(&clock_empty)};
            if (rank == hasty)
                possible_release(rank + 2);
            possible_acquire(rank + 1);
            clocks[rank] = order_process.known;
            done[rank] = (struct stamp){order_process.id, order_event(&order_process)};
            if (rank != hasty)
                possible_release(rank + 2);
            struct possible_order own = {0};
            struct byte_buffer bytes = {0};
            possible_order_add_own(&own, ANY_MESSAGE);
            possible_order_write(&own, &bytes);
            possible_order_add(&all, bytes.bytes, bytes.size);
            possible_order_free(&own);
            byte_buffer_free(&bytes);
            possible_forget();
        }
        for (int b = 0; b < rank_count; b++) {
            possible_order_widen(&all, false, &clocks[b]);
            for (int a = 0; a < rank_count; a++)
                if (a != b)
                    assert_int_equal(stamp_precedes(done[a], clocks[b]),
                                     a < b && !(a <= hasty && hasty < b) ? PRECEDES : PRECEDES_NOT);
            clock_release(clocks[b]);
        }
        possible_order_free(&all);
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

static unsigned visit_count;

static void visit_once(struct sweep *sweep, struct series a, struct series b)
{
    assert_false(visited[a.first->issued][b.first->issued]);
    assert_false(visited[b.first->issued][a.first->issued]);
    visit(sweep, a, b);
    visit_count++;
}

/* Mostly columns of one matrix; but also other strides, lists, tiles and runs. */
static struct access_record random_access(int row_length, int number)
{
    struct builder builder = {0};
    int shape = below(12), width = 1 + below(below(8) ? 3 : 2 * row_length);
    int stride = shape == 0 ? below(90) : row_length * (1 + below(2)) * (below(4) ? 1 : -1);
    for (int part = shape == 1 ? below(80) : shape == 2; part >= 0; part--)
        builder_add_blocks(&builder, part ? below(2000) : 0, shape == 3 ? 1 : 1 + below(8), stride,
                           width, 1, datatype_byte());
    const struct datatype *type = builder_finish(&builder, 0, 0);
    int64_t low = below(4 * row_length);
    return (struct access_record){low,  low + type->true_extent, 1,
                                  type, .issued = number,        .op = below(3) * below(6)};
}

static void interleaved_accesses_are_paired_if_they_share_a_byte(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        struct access_record records[RECORDS];
        int row_length = 2 + below(150);
        for (int i = 0; i < RECORDS; i++)
            records[i] = random_access(row_length, i);
        memset(visited, 0, sizeof visited);
        sweep_sort(records, RECORDS);
        assert_true(sweep_run(&(struct sweep){class_of, visit_once}, records, RECORDS));
        for (const struct access_record *a = records; a < records + RECORDS; a++)
            for (const struct access_record *b = records; b < a; b++)
                if ((a->op != b->op || a->op == SWEEP_NO_CLASS) &&
                    records_intersect(a, b, &(int64_t){0}))
                    assert_true(visited[b->issued][a->issued]);
        for (int i = 0; i < RECORDS; i++)
            record_release(&records[i]);
    }
}

static void the_columns_of_a_matrix_are_not_paired(void **state)
{
    (void)state;
    struct builder builder = {0};
    builder_add_blocks(&builder, 0, 100, RECORDS * 8, 8, 1, datatype_byte());
    const struct datatype *column = builder_finish(&builder, 0, 0);
    struct access_record records[RECORDS];
    for (int i = 0; i < RECORDS; i++)
        records[i] =
            (struct access_record){8L * i, 8L * i + column->true_extent, 1, .type = column};
    visit_count = 0;
    assert_true(sweep_run(&(struct sweep){class_of, visit_once}, records, RECORDS));
    assert_int_equal(visit_count, 0);
    datatype_release(column);
}

static uint64_t acquired_at(sync_object number)
{
    struct possible_order order = {0};
    possible_order_add_own(&order, ANY_MESSAGE);
    const struct clock *clock =
        order.place[number] ? order.objects.items[order.place[number] - 1].of[ACQUIRED_AT] : NULL;
    uint64_t back = level_time(clock_level_at(clock, order_process.id));
    possible_order_free(&order);
    return back ? CLOCK_END_OF_TIME - back : 0;
}

static void what_is_held_is_acquired_anew_after_each_barrier(void **state)
{
    (void)state;
    enum { OBJECTS = 4, APART = 50 };
    uint64_t expected[OBJECTS] = {0};
    int holds[OBJECTS] = {0};
    order_process = (struct actor){.known = clock_retain(&clock_empty)};
    for (int step = 0; step < 5000; step++) {
        int object = below(OBJECTS), action = below(6);
        if (action == 0) {
            possible_forget();
            for (int i = 0; i < OBJECTS; i++)
                expected[i] = holds[i] ? order_process.now : 0;
        } else if (action <= 2) {
            (action == 1 ? possible_hold : possible_acquire)(1 + object * APART);
            holds[object] += action == 1;
            expected[object] = expected[object] ? expected[object] : order_process.now;
        } else if (action == 3) {
            possible_release(1 + object * APART);
        } else if (holds[object] > 0) {
            possible_let_go(1 + object * APART);
            holds[object]--;
        }
        order_event(&order_process);
        for (int i = 0; i < OBJECTS; i++)
            assert_int_equal(acquired_at(1 + i * APART), expected[i]);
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

static void draw(struct strided *pattern, struct strided_type *cache, bool *bytes)
{
    struct access_record record = {0};
    for (struct strided part; strided_take(pattern, &part);) {
        assert_true(strided_describe(&part, cache, &record));
        for (int64_t byte = record.low; byte < record.high; byte++)
            bytes[byte] |= region_intersects_range(record_region(&record), byte, byte + 1, NULL);
    }
}

static void strided_patterns_hold_exactly_the_bytes_of_their_rows(void **state)
{
    (void)state;
    struct strided_type cache = {0};
    for (int round = 0; round < 500; round++) {
        bool expected[SPACE] = {false}, drawn[SPACE] = {false};
        struct strided pattern = {0};
        int size = 1 + below(4), length = 1 + below(5), stride = below(21) - 10;
        int row_stride = below(81) - 40;
        for (int row = 0, rows = 1 + below(8); row < rows; row++) {
            int first = SPACE / 2 + (below(6) ? row : below(8)) * row_stride + (below(10) ? 0 : 3);
            for (int piece = 0; piece < length; piece++)
                memset(expected + first + piece * stride, true, size);
            struct strided next = strided_row(first, size, length, stride);
            if (!strided_add_row(&pattern, &next)) {
                draw(&pattern, &cache, drawn);
                pattern = next;
            }
        }
        draw(&pattern, &cache, drawn);
        assert_memory_equal(drawn, expected, sizeof drawn);
    }
    datatype_release(cache.type);
}

static void gaps_are_the_bytes_that_are_not_attached(void **state)
{
    (void)state;
    enum { BLOCKS = 16, BLOCK_BYTES = 8 };
    struct attachments *attachments = calloc(1, sizeof *attachments);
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

        cmocka_unit_test(possible_order_follows_a_chain_up_to_its_break),
        cmocka_unit_test(the_sweep_visits_every_pair_that_may_conflict),
        cmocka_unit_test(interleaved_accesses_are_paired_if_they_share_a_byte),
        cmocka_unit_test(the_columns_of_a_matrix_are_not_paired),
        cmocka_unit_test(what_is_held_is_acquired_anew_after_each_barrier),
        cmocka_unit_test(an_unordered_pair_is_found_if_there_is_one),
        cmocka_unit_test(strided_patterns_hold_exactly_the_bytes_of_their_rows),
        cmocka_unit_test(gaps_are_the_bytes_that_are_not_attached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
