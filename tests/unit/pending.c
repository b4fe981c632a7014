/* Compares the index of pending buffers with a plain list, on seeded random operations. */
#include "state/datatype/builder.h"
#include "state/pending/note.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SLOTS = 3000, STEPS = 60000 };

static const struct datatype byte = {.size = 1,
                                     .extent = 1,
                                     .true_extent = 1,
                                     .is_dense = true,
                                     .is_run = true,
                                     .is_ordered = true,
                                     .name = "MPI_BYTE"};
static const struct function send_function = {.descriptor = DESCRIPTOR_TRANSFER};
static const struct stack no_frames;
static struct call call = {
    .function = &send_function, .stack = &no_frames, .frame = (void *)(UINT64_C(1) << 46)};
static struct pending_buffer *slots[SLOTS];
static unsigned short random_state[3];

static uintptr_t random_bits(unsigned most)
{
    uintptr_t value = (uintptr_t)nrand48(random_state) << 31 | (uintptr_t)nrand48(random_state);
    return value >> (62 - nrand48(random_state) % (most + 1));
}

/* Clustered at every scale, as a heap's and a stack's blocks are. */
static uintptr_t random_address(void)
{
    return ((uintptr_t)(nrand48(random_state) % 3) << 45) + 4096 + random_bits(34);
}

static struct pending_buffer *add(uintptr_t low, uintptr_t bytes, enum access access)
{
    struct pending_buffer *owner = NULL;
    struct region region = {(char *)low, (int64_t)bytes, &byte};
    struct pending_note note = {region, &send_function, &no_frames, .access = access};
    if (bytes % 2 && pending_note_add(&note, note.access, NULL)) {
        assert_true(pending_may_meet(USAGES_ALL, region));
        assert_non_null(note.record);
        return note.record;
    }
    struct pending_buffer *pending =
        pending_buffer_add(&owner, PENDING_OPERATION, &call, "buf", region, access);
    assert_ptr_equal(pending, owner);
    return pending;
}

struct tally {
    size_t count;
    uintptr_t sum;
};

static void tally_add(struct tally *tally, const struct pending_buffer *pending)
{
    tally->sum += (uintptr_t)pending;
    tally->count++;
}

static void check_random_range(void)
{
    uintptr_t low = random_address(), high = low + 1 + random_bits(47);
    const struct pending_buffer *near = slots[nrand48(random_state) % SLOTS];
    if (near) {
        low = (nrand48(random_state) % 2 ? near->low : near->high) - random_bits(3);
        high = low + 1 + random_bits(12);
    }
    unsigned usages = 1 + (unsigned)nrand48(random_state) % 3;
    struct tally found = {0}, expected = {0};
    PENDING_EACH (pending, usages, low, high)
        tally_add(&found, pending);
    for (int i = 0; i < SLOTS; i++)
        if (slots[i] && slots[i]->low < high && low < slots[i]->high &&
            usages & USAGE_BIT(slots[i]->usage))
            tally_add(&expected, slots[i]);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.sum, expected.sum);
}

static void searches_find_exactly_the_buffers_in_range(void **state)
{
    (void)state;
    for (int step = 0; step < STEPS; step++) {
        struct pending_buffer **slot = &slots[nrand48(random_state) % SLOTS];
        if (*slot && !((*slot)->is_simple && pending_buffer_try_remove(*slot)))
            pending_buffer_remove(*slot);
        *slot = *slot ? NULL
                      : add(random_address(), 1 + random_bits(step % 50 ? 12 : 40),
                            step % 2 ? ACCESS_READ : ACCESS_WRITE);
        if (step % 4 == 0)
            check_random_range();
    }
    for (int i = 0; i < SLOTS; i++)
        if (slots[i])
            pending_buffer_remove(slots[i]);
    assert_int_equal(pending_usages(), 0);
    assert_false(pending_any_on_stack());
}

static bool agree(const struct pending_note *note)
{
    return note->region.count < 16;
}

static void notes_end_together_or_get_records(void **state)
{
    (void)state;
    static struct pending_note notes[2];
    for (int bytes = 8; bytes <= 16; bytes += 8) {
        for (int i = 0; i < 2; i++) {
            notes[i].region = (struct region){(char *)(uintptr_t)(4096 << i), i ? bytes : 8, &byte};
            notes[i].function = &send_function;
            notes[i].access = i ? ACCESS_READ : ACCESS_WRITE;
            if (!pending_note_add(&notes[i], notes[i].access, NULL))
                skip(); /* the kernel lets no lock favour a thread */
        }
        assert_true(pending_is_near(USAGE_BIT(USAGE_WRITTEN), 4100, 4101));
        pending_notes_end(agree);
        for (int i = 0; i < 2; i++) {
            assert_int_equal(notes[i].record != NULL, bytes == 16);
            if (notes[i].record)
                pending_buffer_remove(notes[i].record);
        }
        assert_int_equal(pending_usages(), 0);
    }
}

enum { FIELD = 1 << 16, FIELD_START = 1 << 20, SHAPES = 60, SHAPE_BYTES_MAX = 4096 };

/* A region in a small field, and the offsets of its bytes. */
static struct shape {
    struct region region;
    struct pending_buffer *pending;
    int bytes, offsets[SHAPE_BYTES_MAX];
} shapes[SHAPES];

static int owners[FIELD];

static int below(int limit)
{
    return (int)(nrand48(random_state) % limit);
}

/* A run, a column or an unsorted index list. */
static void make_shape(struct shape *shape)
{
    struct builder builder = {0};
    int sort = below(8), runs = sort == 0 ? 1 : 2 + below(20), start = below(FIELD / 2);
    int width = 1 + below(below(30) ? 4 : 150), stride = below(2) ? 1024 : 200 + below(1000);
    shape->bytes = 0;
    for (int run = 0; run < runs; run++) {
        int offset = sort < 4 ? run * stride : below(FIELD / 2 - width);
        builder_add(&builder, offset, width, 1, &byte);
        for (int i = 0; i < width; i++)
            shape->offsets[shape->bytes++] = start + offset + i;
    }
    shape->region = (struct region){(char *)(uintptr_t)(FIELD_START + start), 1,
                                    builder_finish(&builder, 0, 0)};
}

static void toggle(struct shape *shape)
{
    for (int i = 0; i < shape->bytes; i++)
        owners[shape->offsets[i]] += shape->pending ? -1 : 1;
    struct pending_buffer *added = NULL;
    if (shape->pending)
        pending_buffer_remove(shape->pending);
    else
        pending_buffer_add(&added, PENDING_OPERATION, &call, "buf", shape->region, ACCESS_READ);
    shape->pending = added;
}

static bool check_meeting(const struct shape *shape)
{
    bool meets = false;
    for (int i = 0; i < shape->bytes; i++)
        meets |= owners[shape->offsets[i]] > 0;
    assert_int_equal(pending_may_meet(USAGE_BIT(USAGE_READ), shape->region), meets);
    return meets;
}

/* In even rounds no two share a byte, as with receives. Shapes come back, as in a program's loop.
 */
static void regions_meet_where_their_bytes_do(void **state)
{
    (void)state;
    for (int round = 0; round < 60; round++) {
        for (int i = 0; i < SHAPES; i++)
            make_shape(&shapes[i]);
        for (int step = 0; step < 1000; step++) {
            struct shape *shape = &shapes[below(round % 3 ? SHAPES : 6)];
            if (!check_meeting(shape) || shape->pending || round % 2)
                toggle(shape);
            check_meeting(&shapes[below(SHAPES)]);
        }
        for (int i = 0; i < SHAPES; i++) {
            if (shapes[i].pending)
                toggle(&shapes[i]);
            datatype_release(shapes[i].region.type);
        }
        assert_int_equal(pending_usages(), 0);
    }
}

static void a_buffer_that_grew_is_met_at_its_new_end(void **state)
{
    (void)state;
    struct pending_buffer *pending = add(4096, 8, ACCESS_WRITE);
    struct region end = {(char *)4111, 1, &byte};
    assert_false(pending_may_meet(USAGES_ALL, end));
    assert_true(pending_buffer_grow(pending, 16));
    assert_true(pending_may_meet(USAGES_ALL, end));
    pending_buffer_remove(pending);
}

/* Each comb has every 64th byte, from a start of its own. They grow in and out of the map. */
static void combs_that_grew_are_met_at_each_tooth(void **state)
{
    (void)state;
    enum { COMBS = 64, TEETH = 40 };
    struct builder builder = {0};
    builder_add(&builder, 0, 1, 1, &byte);
    const struct datatype *tooth = builder_finish(&builder, 0, COMBS);
    struct pending_buffer *combs[COMBS] = {0};
    int added[COMBS] = {0};
    for (int i = 0; i < COMBS; i++)
        pending_buffer_add(&combs[i], PENDING_OPERATION, &call, "buf",
                           (struct region){(char *)(uintptr_t)(FIELD_START + i), 1, tooth},
                           ACCESS_WRITE);
    for (int step = 0; step < 1500; step++) {
        int grown = below(COMBS);
        for (int left = 1 + (below(8) == 0); left > 0; left--)
            assert_true(pending_buffer_grow(combs[grown], 1 + ++added[grown]));
        for (int look = 0; look < 8; look++) {
            int offset = below(COMBS * TEETH);
            struct region probe = {(char *)(uintptr_t)(FIELD_START + offset), 1, &byte};
            assert_int_equal(pending_may_meet(USAGES_ALL, probe),
                             offset / COMBS <= added[offset % COMBS]);
        }
    }
    for (int i = 0; i < COMBS; i++)
        pending_buffer_remove(combs[i]);
    datatype_release(tooth);
}

static size_t count_all(void)
{
    size_t count = 0;
    PENDING_EACH (pending, USAGES_ALL, 0, UINTPTR_MAX)
        count++;
    return count;
}

static void a_search_may_stop_early_or_come_back_through_free(void **state)
{
    (void)state;
    assert_null(add(4096, 0, ACCESS_READ));
    struct pending_buffer *first = add(4096, 8, ACCESS_READ),
                          *second = add(4096, 800, ACCESS_WRITE);
    size_t count = 0;
    PENDING_EACH (pending, USAGES_ALL, 0, UINTPTR_MAX) {
        count++;
        assert_int_equal(count_all(), 0);
        break;
    }
    assert_int_equal(count, 1);
    assert_int_equal(count_all(), 2); /* so the break has unlocked the index */
    pending_buffer_remove(first);
    pending_buffer_remove(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_find_exactly_the_buffers_in_range),
        cmocka_unit_test(notes_end_together_or_get_records),
        cmocka_unit_test(regions_meet_where_their_bytes_do),
        cmocka_unit_test(a_buffer_that_grew_is_met_at_its_new_end),
        cmocka_unit_test(combs_that_grew_are_met_at_each_tooth),
        cmocka_unit_test(a_search_may_stop_early_or_come_back_through_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
