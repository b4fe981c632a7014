#include "suppressions/suppression.h"

#include "base/macros.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static const char *const rule_names[] = {"rma-race", "rma-epoch", "truncation", NULL};

static json_t *frame_of(const char *function, const char *symbol, const char *path,
                        const char *object, int line)
{
    return json_pack("{ss ss ss ss si}", "function", function, "symbol", symbol, "path", path,
                     "object_path", object, "line", line);
}

static json_t *race_in(const char *call, json_t *stack)
{
    return json_pack("{ss ss ss so}", "rule", "rma-race", "call", call, "severity", "error",
                     "stack", stack);
}

static bool entry_matches(const char *body, const json_t *finding)
{
    int descriptor = memfd_create("entry", 0);
    dprintf(descriptor, "{\nname\n%s\n}\n", body);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct suppression *list = NULL;
    assert_true(suppressions_read(&list, path, rule_names));
    close(descriptor);
    bool matches = suppressions_match(list, finding);
    suppressions_free(list);
    return matches;
}

static void test_each_kind_of_condition(void **state)
{
    (void)state;
    static const struct {
        bool matches;
        const char *body;
    } cases[] = {
        {true, "mpiguard:rma-race"},
        {true, "MPIGuard : truncation , RMA_*"},
        {false, "mpiguard:rma-epoch"},
        {false, "Memcheck:Leak\nmatch-leak-kinds: all\n..."},
        {true, "mpiguard:*\ncall:mpi_p?t\nseverity:error"},
        {false, "mpiguard:*\ncall:MPI_Get"},
        {false, "mpiguard:*\nseverity:warning"},
        {true, "mpiguard:*\nfun:Grid::operator[]\nfun:solve::{lambda()#1}::* # a comment"},
        {true, "mpiguard:*\nfun:_ZN4Grid*"},
        {false, "mpiguard:*\nfun:Grid::operator\\*"},
        {false, "mpiguard:*\nfun:main"},
        {true, "mpiguard:*\n...\nfun:main\n..."},
        {false, "mpiguard:*\n...\nfun:main\nfun:*"},
        {true, "mpiguard:*\nfun:PMPI_Put\nfun:Grid*"},
        {false, "mpiguard:*\nfun:MPI_Get\nfun:Grid*"},
        {true, "mpiguard:*\nsrc:grid.hpp:12\nsrc:src/solve.cpp"},
        {false, "mpiguard:*\nsrc:grid.hpp:13"},
        {false, "mpiguard:*\nsrc:rid.hpp"},
        {true, "mpiguard:*\nobj:*/libgrid.so*\nobj:app"},
        {false, "mpiguard:*\nobj:/usr/*"},
        {true, "mpiguard:*\n...\nfun:main src:main.cpp obj:app"},
        {false, "mpiguard:*\n...\nfun:main src:solve.cpp"},
        {true, "mpiguard:*\nfun:Grid* text:0badf00d"}, /* the frame's text is unknown */
        {false, "mpiguard:*\nobj:libgrid* offset:0x10"},
        {false, "mpiguard:*\nrelated:*"},
    };
    json_t *race =
        race_in("MPI_Put", json_pack("[ooo]",
                                     frame_of("Grid::operator[]", "_ZN4GridixEi",
                                              "/work/src/grid.hpp", "/opt/lib/libgrid.so.1", 12),
                                     frame_of("solve::{lambda()#1}::operator()", "",
                                              "/work/src/solve.cpp", "/work/app", 40),
                                     frame_of("main", "", "/work/src/main.cpp", "/work/app", 7)));
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        if (entry_matches(cases[i].body, race) != cases[i].matches)
            fail_msg("%s", cases[i].body);
    json_decref(race);
}

/* A letter is a function, and '.' an ellipsis. */
static bool matches_by_definition(const char *pattern, const char *stack)
{
    if (!*pattern)
        return true;
    if (*pattern == '.')
        return matches_by_definition(pattern + 1, stack) ||
               (*stack && matches_by_definition(pattern, stack + 1));
    return *pattern == *stack && matches_by_definition(pattern + 1, stack + 1);
}

static void test_ellipses_match_as_defined(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        char stack[8] = "";
        json_t *finding = race_in("", json_array());
        for (size_t i = 0, depth = rand_r(&seed) % 8; i < depth; i++) {
            stack[i] = "ab"[rand_r(&seed) % 2];
            json_append_to(finding, "stack", frame_of(stack[i] == 'a' ? "a" : "b", "", "", "", 0));
        }
        char pattern[7] = "";
        char body[64];
        int length = snprintf(body, sizeof body, "mpiguard:*");
        for (int i = 0, count = rand_r(&seed) % 7; i < count; i++) {
            pattern[i] = "ab."[rand_r(&seed) % 3];
            length += snprintf(body + length, sizeof body - length, "\n%s%c",
                               pattern[i] == '.' ? ".." : "fun:", pattern[i]);
        }
        if (entry_matches(body, finding) != matches_by_definition(pattern, stack))
            fail_msg("'%s' against '%s'", pattern, stack);
        json_decref(finding);
    }
}

static void test_wildcards_match_as_in_the_shell(void **state)
{
    (void)state;
    unsigned seed = 2;
    for (int round = 0; round < 3000; round++) {
        char name[7] = "", pattern[7] = "", body[32];
        for (int i = 0, length = rand_r(&seed) % 7; i < length; i++)
            name[i] = "ab*"[rand_r(&seed) % 3];
        for (int i = 0, length = 1 + rand_r(&seed) % 6; i < length; i++)
            pattern[i] = "ab*?\\"[rand_r(&seed) % (i + 1 < length ? 5 : 4)];
        snprintf(body, sizeof body, "mpiguard:*\nfun:%s", pattern);
        json_t *finding = race_in("", json_pack("[o]", frame_of(name, "", "", "", 0)));
        if (entry_matches(body, finding) != (fnmatch(pattern, name, 0) == 0))
            fail_msg("'%s' against '%s'", pattern, name);
        json_decref(finding);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_kind_of_condition),
        cmocka_unit_test(test_ellipses_match_as_defined),
        cmocka_unit_test(test_wildcards_match_as_in_the_shell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
