/* Compares the model's layout with MPI_Pack. */
#include "state/datatype/payload.h"
#include "state/datatype/transport.h"
#include "tests/unit/datatype/random_type.h"
#include "tests/unit/datatype/suite.h"

static struct sample sample;

struct follower {
    int64_t position;
    const char *last_end;
    const struct basic_type *last_basic;
};

static bool follow_bytes(struct follower *follower, const struct run *run, const char *address)
{
    for (int64_t i = 0; i < run->bytes; i++, follower->position++)
        if (follower->position >= sample.bytes ||
            address + i != ORIGIN + sample.offsets[follower->position] ||
            (run->basic && run->basic != sample.basics[follower->position]))
            return false;
    return run->bytes > 0;
}

static bool follow_run(const struct run *run, void *context)
{
    struct follower *follower = context;
    bool is_longest = run->address != follower->last_end || run->basic != follower->last_basic;
    follower->last_end = run->address + run->bytes;
    follower->last_basic = run->basic;
    return is_longest && run->packed_offset == follower->position &&
           follow_bytes(follower, run, run->address);
}

static bool follow_stripe(const struct stripe *stripe, void *context)
{
    struct follower *follower = context;
    bool is_right = stripe->first.packed_offset == follower->position;
    for (int64_t i = 0; i < stripe->count && is_right; i++)
        is_right =
            follow_bytes(follower, &stripe->first, stripe->first.address + i * stripe->stride);
    return is_right;
}

static void check_walks(unsigned seed, struct region region)
{
    struct follower all = {0}, typed = {0};
    CHECK(seed, region_walk(region, WALK_EVERYTHING, follow_run, &all));
    CHECK(seed, all.position == sample.bytes);
    int to = random_between(0, sample.bytes), from = random_between(0, to);
    CHECK(seed, region_walk_basics(region, to, follow_run, &typed));
    CHECK(seed, typed.position == to && (to == 0 || typed.last_basic));
    struct follower striped = {.position = from};
    CHECK(seed, region_walk_stripes(region, from, to, follow_stripe, &striped));
    CHECK(seed, striped.position == to);
}

static void check_span(unsigned seed, struct region region)
{
    int lowest = sample.offsets[0], highest = lowest;
    bool is_run = true;
    for (int i = 1; i < sample.bytes; i++) {
        lowest = sample.offsets[i] < lowest ? sample.offsets[i] : lowest;
        highest = sample.offsets[i] > highest ? sample.offsets[i] : highest;
        is_run &= sample.offsets[i] == sample.offsets[i - 1] + 1;
    }
    uintptr_t low = 0, high = 0;
    CHECK(seed, region_span(region, &low, &high));
    CHECK(seed, low == (uintptr_t)(ORIGIN + lowest) && high == (uintptr_t)(ORIGIN + highest + 1));
    CHECK(seed, region_is_run(region) == is_run);
}

static void check_elements(unsigned seed, struct region region)
{
    struct element element;
    int index = 0;
    bool is_uniform = true;
    for (int start = 0; start < sample.bytes; start += sample.basics[start]->size, index++) {
        const struct basic_type *basic = sample.basics[start];
        CHECK(seed,
              region_element_at(region, start + random_between(0, basic->size - 1), &element));
        CHECK(seed, element.basic == basic && element.index == index);
        CHECK(seed, element.packed_offset == start && element.item == start / region.type->size);
        CHECK(seed, element.address == ORIGIN + sample.offsets[start]);
        is_uniform &= basic == sample.basics[0];
    }
    CHECK(seed, !region_element_at(region, sample.bytes, &element));
    CHECK(seed, index == region.count * region.type->element_count);
    CHECK(seed, region.type->basic == (is_uniform ? sample.basics[0] : NULL));
}

static void check_payload(unsigned seed)
{
    static char memory[2 * SAMPLE_REACH], ours[SAMPLE_MAX_BYTES], theirs[SAMPLE_MAX_BYTES];
    struct region region = {memory + SAMPLE_REACH, sample.count, sample.type};
    for (int i = 0; i < sample.bytes; i++)
        region.address[sample.offsets[i]] = (char)random_between(0, INT8_MAX);
    MPI_Pack(region.address, sample.count, sample.handle, theirs, sizeof theirs, &(int){0},
             MPI_COMM_SELF);
    int to = random_between(1, sample.bytes), from = random_between(0, to - 1);
    region_pack(region, from, to, ours);
    assert_memory_equal(ours, theirs + from, to - from);
    uint64_t checksum = region_checksum((struct region){theirs, to, datatype_byte()}, to);
    CHECK(seed, region_checksum(region, to) == checksum);
    region.address[sample.offsets[from]] ^= 1;
    CHECK(seed, region_checksum(region, to) != checksum);
}

static void layouts_are_what_pack_reads(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        sample_make(&sample);
        CHECK(seed, sample.type);
        struct region region = {ORIGIN, sample.count, sample.type};
        check_walks(seed, region);
        check_span(seed, region);
        check_elements(seed, region);
        check_payload(seed);
        sample_free(&sample);
    }
}

static void layouts_survive_transport(void **state)
{
    (void)state;
    static unsigned char bytes[1 << 16];
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        sample_make(&sample);
        size_t size = datatype_export(sample.type, bytes, sizeof bytes);
        CHECK(seed, size == datatype_export(sample.type, NULL, 0));
        const struct datatype *copy = datatype_import(bytes, size);
        CHECK(seed, copy && copy->predefined == sample.type->predefined);
        check_walks(seed, (struct region){ORIGIN, sample.count, copy});
        datatype_release(copy);

        CHECK(seed, !datatype_import(bytes, (size_t)random_between(0, (int)size - 1)));
        bytes[random_between(0, (int)size - 1)] = (unsigned char)random_between(0, UINT8_MAX);
        datatype_release(datatype_import(bytes, size));
        sample_free(&sample);
    }
}

int run_layout_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_are_what_pack_reads),
        cmocka_unit_test(layouts_survive_transport),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
