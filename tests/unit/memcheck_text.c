#include "state/valgrind/memcheck_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static void reads_a_list_of_errors(void **state)
{
    (void)state;
    char text[] = "==7== ERROR SUMMARY: 4 errors from 2 contexts\n"
                  "==7== \n"
                  "==7== 3 errors in context 1 of 2:\n"
                  "==7== Thread 2:\n"
                  "==7== Invalid read of size 4\n"
                  "==7==    at 0x10A: inlined (a.c:3)\n"
                  "==7==    by 0x10A: outer (a.c:9)\n"
                  "==7==    by 0x20B: main (a.c:20)\n"
                  "==7==  Address 0x4a0 is 0 bytes after a block of size 8 alloc'd\n"
                  "==7==    at 0x30C: malloc (in /lib/x.so)\n"
                  "==7== \n"
                  "==00:00:00:01.250 7== Invalid free()\n"
                  "==00:00:00:01.250 7==    at 0x40D: free";
    char *rest = text;
    struct memcheck_message message;
    assert_true(memcheck_message_next(&rest, &message));
    assert_int_equal(message.count, 3);
    assert_string_equal(message.sections[0].text, "Invalid read of size 4");
    assert_int_equal(message.sections[0].depth, 2);
    assert_int_equal(message.sections[0].frames[1], 0x20B);
    assert_string_equal(message.sections[0].descriptions[0], "outer (a.c:9)");
    assert_int_equal(memcheck_message_find(&message, "Address ")->frames[0], 0x30C);
    assert_null(memcheck_message_find(&message, "Uninitialised"));

    assert_true(memcheck_message_next(&rest, &message));
    assert_int_equal(message.count, 1);
    assert_string_equal(message.sections[0].text, "Invalid free()");
    assert_false(memcheck_message_next(&rest, &message));
}

static void keeps_the_start_of_an_oversized_message(void **state)
{
    (void)state;
    static char text[1 << 16];
    char *end = text;
    for (int section = 0; section < 2 * MESSAGE_MAX_SECTIONS; section++) {
        end += sprintf(end, "section %d\n", section);
        for (int frame = 1; frame < 2 * SECTION_MAX_FRAMES; frame++)
            end += sprintf(end, "by 0x%X: f\n", frame);
    }
    char *rest = text;
    struct memcheck_message message;
    assert_true(memcheck_message_next(&rest, &message));
    assert_int_equal(message.section_count, MESSAGE_MAX_SECTIONS);
    assert_string_equal(message.sections[0].text, "section 0");
    assert_int_equal(message.sections[0].depth, SECTION_MAX_FRAMES);
}

static void finds_nothing_in_no_text(void **state)
{
    (void)state;
    char stray_frame[] = "==7==    at 0x1: f\n==", *rest = stray_frame, *none = NULL;
    struct memcheck_message message;
    assert_false(memcheck_message_next(&rest, &message));
    assert_false(memcheck_message_next(&none, &message));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_list_of_errors),
        cmocka_unit_test(keeps_the_start_of_an_oversized_message),
        cmocka_unit_test(finds_nothing_in_no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
