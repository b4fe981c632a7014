/* Compares the interval look-ups with a scan of every range, on seeded random input. */
#include "base/intervals.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SLOTS = 200, STEPS = 5000 };

static struct slot {
    struct interval_node node;
    unsigned added_at; /* 0 while it is not in the tree */
} slots[SLOTS];

static uintptr_t below(uintptr_t limit)
{
    return (uintptr_t)random() % limit;
}

static bool meets(const struct slot *slot, uintptr_t low, uintptr_t high)
{
    return slot->added_at && low < high && slot->node.low < high && low < slot->node.high;
}

static void compare_query(const struct intervals *tree, uintptr_t low, uintptr_t high)
{
    size_t expected = 0, found = 0;
    for (size_t i = 0; i < SLOTS; i++)
        expected += meets(&slots[i], low, high);
    const struct slot *last = NULL;
    INTERVALS_EACH (node, tree, low, high) {
        const struct slot *slot = (const struct slot *)node;
        assert_true(meets(slot, low, high));
        assert_true(!last || last->node.low < node->low ||
                    (last->node.low == node->low && last->added_at < slot->added_at));
        last = slot;
        found++;
    }
    assert_int_equal(found, expected);
}

static void compare_history(uintptr_t base, uintptr_t spread, uintptr_t longest)
{
    struct intervals tree = {0};
    for (size_t i = 0; i < SLOTS; i++)
        slots[i].added_at = 0;
    for (unsigned step = 1; step <= STEPS; step++) {
        struct slot *slot = &slots[below(SLOTS)];
        if (slot->added_at) {
            intervals_remove(&tree, &slot->node);
        } else {
            slot->node.low = base + below(spread);
            slot->node.high = slot->node.low + 1 + below(1 + below(longest));
            intervals_add(&tree, &slot->node);
        }
        slot->added_at = slot->added_at ? 0 : step;
        uintptr_t low = base + below(spread);
        compare_query(&tree, low, low + below(longest));
    }
    compare_query(&tree, 0, UINTPTR_MAX);
}

static void the_tree_agrees_with_a_scan(void **state)
{
    (void)state;
    srandom(1);
    compare_history(0, 8, 4);
    compare_history(0, 1000, 1000);
    compare_history(4096, 5000, 30);
    compare_history(UINTPTR_MAX - 2000, 1000, 100);
}

static void the_tree_stays_shallow(void **state)
{
    (void)state;
    enum { COUNT = 100000, DEEPEST = 80 };
    static struct interval_node nodes[COUNT];
    for (uintptr_t step = 0; step <= 8; step += 8) {
        struct intervals tree = {0};
        for (size_t i = 0; i < COUNT; i++) {
            nodes[i] = (struct interval_node){.low = i * step, .high = i * step + 8};
            intervals_add(&tree, &nodes[i]);
        }
        for (size_t i = 0; i < COUNT; i++) {
            unsigned depth = 0;
            for (const struct interval_node *node = &nodes[i]; node; node = node->parent)
                depth++;
            assert_in_range(depth, 1, DEEPEST);
            intervals_remove(&tree, &nodes[i]);
        }
        assert_null(tree.root);
    }
}

static void the_array_search_agrees_with_a_scan(void **state)
{
    (void)state;
    srandom(2);
    struct {
        uintptr_t low, high;
        char more;
    } records[40];
    uintptr_t end = 0;
    for (size_t count = 0; count < 40; count++) {
        for (uintptr_t address = 0; address <= end + 1; address++) {
            size_t expected = 0;
            while (expected < count && records[expected].high <= address)
                expected++;
            assert_int_equal(intervals_search(records, count, sizeof *records, address), expected);
        }
        records[count].low = end + below(3);
        end = records[count].high = records[count].low + 1 + below(4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_agrees_with_a_scan),
        cmocka_unit_test(the_tree_stays_shallow),
        cmocka_unit_test(the_array_search_agrees_with_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
