/* Compares overlap with a map of single bytes. */
#include "state/datatype/intersection.h"
#include "state/datatype/builder.h"
#include "state/datatype/payload.h"
#include "tests/unit/datatype/random_type.h"
#include "tests/unit/datatype/suite.h"

#include <limits.h>
#include <string.h>

enum { NONE = INT_MAX };

static struct sample a, b;
static bool map_bytes[4 * SAMPLE_REACH];
static bool *const is_in_a = map_bytes + sizeof map_bytes / 2;

/* Returns the lowest offset that occurs twice. */
static int map_a(void)
{
    int lowest = NONE;
    memset(map_bytes, 0, sizeof map_bytes);
    for (int i = 0; i < a.bytes; i++) {
        if (is_in_a[a.offsets[i]] && a.offsets[i] < lowest)
            lowest = a.offsets[i];
        is_in_a[a.offsets[i]] = true;
    }
    return lowest;
}

static bool is_answer(bool found, const uintptr_t *first, int expected)
{
    return found ? *first == (uintptr_t)(ORIGIN + expected) : expected == NONE;
}

static void check_shifts(unsigned seed)
{
    for (int round = 0; round < 12; round++) {
        int shift = a.offsets[random_between(0, a.bytes - 1)] -
                    b.offsets[random_between(0, b.bytes - 1)] + random_between(-24, 24);
        int expected = NONE;
        for (int i = 0; i < b.bytes; i++)
            if (is_in_a[b.offsets[i] + shift] && b.offsets[i] + shift < expected)
                expected = b.offsets[i] + shift;
        struct region of_a = {ORIGIN, a.count, a.type}, of_b = {ORIGIN + shift, b.count, b.type};
        uintptr_t first;
        CHECK(seed, is_answer(regions_intersect(of_a, of_b, &first), &first, expected));
        CHECK(seed, is_answer(regions_intersect(of_b, of_a, &first), &first, expected));
    }
}

static void check_range(unsigned seed, struct region region)
{
    int low = a.offsets[random_between(0, a.bytes - 1)] + random_between(-30, 30);
    int high = low + random_between(0, 30), expected = NONE;
    for (int i = high - 1; i >= low; i--)
        expected = is_in_a[i] ? i : expected;
    uintptr_t first;
    bool found = region_intersects_range(region, (uintptr_t)(ORIGIN + low),
                                         (uintptr_t)(ORIGIN + high), &first);
    CHECK(seed, is_answer(found, &first, expected));
}

static void random_types_overlap_where_their_bytes_do(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        sample_make(&a);
        sample_make(&b);
        struct region region = {ORIGIN, a.count, a.type};
        uintptr_t first;
        int repeated = map_a();
        for (int asked = 0; asked < 2; asked++)
            CHECK(seed, is_answer(region_intersects_itself(region, &first), &first, repeated));
        check_range(seed, region);
        check_shifts(seed);
        sample_free(&a);
        sample_free(&b);
    }
}

/* Sparse vectors with long periods, which nested random types seldom are. */
static void make_comb(struct sample *comb)
{
    int teeth = random_between(1, 200), width = random_between(1, 3);
    int stride = random_between(2, 12) * random_between(2, 8) * (random_between(0, 1) ? 1 : -1);
    struct builder builder = {0};
    builder_add_blocks(&builder, 0, teeth, stride, width, 1, datatype_byte());
    comb->type = builder_finish(&builder, 0, 0);
    comb->count = 1;
    comb->bytes = teeth * width;
    for (int i = 0; i < comb->bytes; i++)
        comb->offsets[i] = i / width * stride + i % width;
}

static void different_strides_overlap_where_their_bytes_do(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        make_comb(&a);
        make_comb(&b);
        map_a();
        check_shifts(seed);
        datatype_release(a.type);
        datatype_release(b.type);
    }
}

/* Longer than the lists in random types, and with a repeated entry in about half of the cases. */
static void index_lists_overlap_and_pack_as_their_bytes_do(void **state)
{
    (void)state;
    static char memory[SAMPLE_REACH], packed[SAMPLE_MAX_BYTES];
    for (int i = 0; i < SAMPLE_REACH; i++)
        memory[i] = (char)(i ^ i >> 8);
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        struct builder builder = {0};
        int extent = random_between(1, 20000);
        a.bytes = 0;
        for (int runs = random_between(8, 60); runs > 0; runs--) {
            int offset = random_between(-9000, 9000),
                bytes = random_between(1, runs % 16 ? 9 : 140);
            builder_add(&builder, offset, bytes, 1, datatype_byte());
            for (int i = 0; i < bytes; i++)
                a.offsets[a.bytes++] = offset + i;
        }
        a.count = random_between(1, 2);
        for (int i = 0, bytes = a.bytes; a.count == 2 && i < bytes; i++)
            a.offsets[a.bytes++] = a.offsets[i] + extent;
        struct region region = {ORIGIN, a.count, builder_finish(&builder, 0, extent)};
        uintptr_t first;
        CHECK(seed, is_answer(region_intersects_itself(region, &first), &first, map_a()));

        region.address = memory + SAMPLE_REACH / 2;
        int to = random_between(1, a.bytes), from = random_between(0, to - 1);
        packed[to - from] = 1;
        region_pack(region, from, to, packed);
        for (int i = from; i < to; i++)
            CHECK(seed, packed[i - from] == region.address[a.offsets[i]]);
        CHECK(seed, packed[to - from] == 1);
        datatype_release(region.type);
    }
}

int run_intersection_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_overlap_where_their_bytes_do),
        cmocka_unit_test(different_strides_overlap_where_their_bytes_do),
        cmocka_unit_test(index_lists_overlap_and_pack_as_their_bytes_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
