/* The capture cache must give the stack that a fresh unwinding gives, whatever it has seen. */
#include "base/macros.h"
#include "report/frames.h"
#include "symbols/stack_transport.h"

#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define REAL_FRAME __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static REAL_FRAME const struct stack *capture_here(void)
{
    const struct stack *stack =
        stack_capture(__builtin_return_address(0), __builtin_frame_address(0));
    KEEP(stack);
    return stack;
}

static REAL_FRAME bool capture_agrees_with_libc(void)
{
    const struct stack *stack = capture_here();
    void *frames[STACK_MAX_DEPTH + 8];
    int depth = backtrace(frames, LENGTH_OF(frames));
    int first = 0;
    while (first < depth && frames[first] != __builtin_return_address(0))
        first++;
    return stack->depth > 1 &&
           memcmp(stack->frames + 1, frames + first, (stack->depth - 1) * sizeof *frames) == 0;
}

/* Each base-4 digit of `route` picks the next caller. Two of them have frames of equal size. */
static bool descend(unsigned route);

static REAL_FRAME bool through_left(unsigned route)
{
    bool agrees = descend(route);
    __asm__ volatile("nop");
    return agrees;
}

static REAL_FRAME bool through_right(unsigned route)
{
    bool agrees = descend(route);
    __asm__ volatile("nop; nop");
    return agrees;
}

static REAL_FRAME bool through_large_frame(unsigned route)
{
    char unwritten[4096];
    KEEP(unwritten);
    bool agrees = descend(route);
    KEEP(unwritten);
    return agrees;
}

static REAL_FRAME bool through_variable_frame(unsigned route)
{
    char unwritten[16 + route % 7 * 16];
    KEEP(unwritten);
    bool agrees = descend(route);
    KEEP(unwritten);
    return agrees;
}

static bool descend(unsigned route)
{
    static bool (*const callers[])(unsigned) = {through_left, through_right, through_large_frame,
                                                through_variable_frame};
    return route > 1 ? callers[route % 4](route / 4) : capture_agrees_with_libc();
}

/* Only a thread with an odd seed is prepared. The others' stacks are left to libunwind. */
static void *walk_random_routes(void *seed)
{
    if (*(unsigned *)seed % 2)
        stack_prepare_thread();
    for (int i = 0; i < 4000; i++)
        if (!descend(rand_r(seed) % 2048))
            return NULL;
    return seed;
}

static void test_the_cache_never_confuses_stacks(void **state)
{
    (void)state;
    unsigned seeds[] = {1, 2, 3};
    pthread_t threads[2];
    for (size_t i = 0; i < LENGTH_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, walk_random_routes, &seeds[i]), 0);
    assert_non_null(walk_random_routes(&seeds[2]));
    for (size_t i = 0; i < LENGTH_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void test_an_imported_stack_shows_the_same_frames(void **state)
{
    (void)state;
    const struct stack *stack = capture_here();
    char bytes[STACK_EXPORT_MAX_BYTES];
    size_t size = stack_export(stack, bytes, sizeof bytes);
    json_t *original = frames_of_stack(stack);
    json_t *imported = frames_of_stack(stack_import(bytes, size));
    assert_string_equal(json_get_text(json_array_get(original, 0), "function"), __func__);
    assert_true(json_equal(original, imported));
    for (size_t cut = 0; cut < size; cut++)
        assert_true(stack_import(bytes, cut)->depth < stack->depth);
    json_decref(original);
    json_decref(imported);
}

/* Fills the table, so it runs last. */
static void test_a_full_table_shortens_new_stacks_and_keeps_old_ones(void **state)
{
    (void)state;
    static const char code[1 << 20];
    const void *frames[STACK_MAX_DEPTH] = {code};
    const struct stack *first = stack_intern(frames, STACK_MAX_DEPTH);
    const struct stack *latest = first;
    for (size_t i = 1; i < sizeof code && latest->depth == STACK_MAX_DEPTH; i++) {
        frames[0] = code + i;
        latest = stack_intern(frames, STACK_MAX_DEPTH);
    }
    assert_in_range(latest->depth, 1, STACK_MAX_DEPTH - 1);
    assert_ptr_equal(latest->frames[0], frames[0]);
    frames[0] = code;
    assert_ptr_equal(stack_intern(frames, STACK_MAX_DEPTH), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_cache_never_confuses_stacks),
        cmocka_unit_test(test_an_imported_stack_shows_the_same_frames),
        cmocka_unit_test(test_a_full_table_shortens_new_stacks_and_keeps_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
