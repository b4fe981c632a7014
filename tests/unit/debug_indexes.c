/* The indexes of symbols and debug entries must answer as a search through libdw does. */
#include "symbols/die_index.h"
#include "symbols/source.h"
#include "symbols/symbol_table.h"
#include "symbols/symbols.h"

#include <gnu/libc-version.h>
#include <setjmp.h>
#include <sys/param.h>
#include <unistd.h>

#include <cmocka.h>

/* Enough for a table of symbols to be sorted halfway. */
enum { QUESTIONS = 400 };

struct tally {
    unsigned found, wrong;
};

/* In or beside some symbol. */
static Dwarf_Addr random_address(Dwfl_Module *module, int type)
{
    static unsigned seed = 1;
    GElf_Sym symbol;
    GElf_Addr low;
    int count = dwfl_module_getsymtab(module);
    while (
        !dwfl_module_getsym_info(module, rand_r(&seed) % count, &symbol, &low, NULL, NULL, NULL) ||
        GELF_ST_TYPE(symbol.st_info) != type || !symbol.st_size)
        continue;
    return low + rand_r(&seed) % (symbol.st_size + 8) - 4;
}

static void compare_names(Dwfl_Module *module, Dwarf_Addr unused, void *context)
{
    (void)unused;
    struct tally *tally = context;
    for (int i = 0; i < QUESTIONS; i++) {
        Dwarf_Addr address = random_address(module, STT_FUNC);
        GElf_Off distance;
        GElf_Sym symbol;
        const char *name =
            dwfl_module_addrinfo(module, address, &distance, &symbol, NULL, NULL, NULL);
        name = name && distance < symbol.st_size ? name : NULL;
        tally->found += name != NULL;
        tally->wrong += name != symbol_name_at(module, address);
    }
}

static bool search_variable(Dwfl_Module *module, Dwarf_Addr address, struct interval *span)
{
    struct interval gap = {0, UINTPTR_MAX}, largest = {0};
    for (int index = 1; index < dwfl_module_getsymtab(module); index++) {
        GElf_Sym symbol;
        GElf_Addr low;
        GElf_Word section;
        dwfl_module_getsym_info(module, index, &symbol, &low, &section, NULL, NULL);
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size || section == SHN_UNDEF ||
            section >= SHN_LORESERVE)
            continue;
        if (low + symbol.st_size <= address)
            gap.low = MAX(gap.low, low + symbol.st_size);
        else if (low > address)
            gap.high = MIN(gap.high, low);
        else if (symbol.st_size > largest.high - largest.low)
            largest = (struct interval){low, low + symbol.st_size};
    }
    *span = largest.high ? largest : gap;
    return largest.high;
}

static void compare_variables(Dwfl_Module *module, Dwarf_Addr unused, void *context)
{
    (void)unused;
    struct tally *tally = context;
    for (int i = 0; i < QUESTIONS; i++) {
        Dwarf_Addr address = random_address(module, STT_OBJECT);
        struct interval ours, theirs;
        bool is_found = search_variable(module, address, &theirs);
        tally->found += is_found;
        tally->wrong += is_found != (symbol_variable_at(module, address, &ours) != NULL) ||
                        ours.low != theirs.low || ours.high != theirs.high;
    }
}

struct function_search {
    Dwarf_Addr pc;
    const void *entry;
};

static int take_if_holding(Dwarf_Die *function, void *context)
{
    struct function_search *search = context;
    search->entry = dwarf_haspc(function, search->pc) > 0 ? function->addr : NULL;
    return search->entry ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static bool children_agree(Dwarf_Die *scope, Dwarf_Addr pc)
{
    Dwarf_Die child, *ours = die_child_at(scope, pc);
    EACH_CHILD (child, scope)
        if (dwarf_haspc(&child, pc) > 0)
            return ours && ours->addr == child.addr && children_agree(ours, pc);
    return !ours;
}

static void compare_scopes(Dwfl_Module *module, Dwarf_Addr unused, void *context)
{
    (void)unused;
    struct tally *tally = context;
    for (int i = 0; i < QUESTIONS; i++) {
        Dwarf_Addr address = random_address(module, STT_FUNC), bias;
        Dwarf_Die *unit = die_unit_at(module, address, &bias);
        if (!unit)
            continue;
        struct function_search search = {address - bias, NULL};
        dwarf_getfuncs(unit, take_if_holding, &search, 0);
        Dwarf_Die *function = die_function_at(unit, search.pc);
        tally->found += function != NULL;
        tally->wrong += search.entry != (function ? function->addr : NULL) ||
                        (function && !children_agree(function, search.pc));
    }
}

static void compare_here_and_in_libc(module_reader *compare)
{
    struct tally tally = {0};
    symbols_read_module((const void *)compare, compare, &tally);
    symbols_read_module(gnu_get_libc_version(), compare, &tally);
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.found > QUESTIONS / 4);
}

static void test_names_of_functions(void **state)
{
    (void)state;
    compare_here_and_in_libc(compare_names);
}

static void test_variables_and_gaps(void **state)
{
    (void)state;
    compare_here_and_in_libc(compare_variables);
}

static void test_functions_and_blocks(void **state)
{
    (void)state;
    compare_here_and_in_libc(compare_scopes);
}

static void test_a_kept_source_file_is_read_again_after_a_change(void **state)
{
    (void)state;
    char path[] = "source-XXXXXX";
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, "one\r\n\nthr", 9), 9);
    assert_string_equal(source_line(source_open(path), 1), "one");
    assert_string_equal(source_line(source_open(path), 2), "");
    assert_string_equal(source_line(source_open(path), 3), "thr");
    assert_int_equal(write(descriptor, "ee\n", 3), 3);
    assert_string_equal(source_line(source_open(path), 3), "three");
    assert_null(source_line(source_open(path), 4));
    assert_null(source_line(source_open(path), 0));
    close(descriptor);
    unlink(path);
    assert_null(source_open(path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names_of_functions),
        cmocka_unit_test(test_variables_and_gaps),
        cmocka_unit_test(test_functions_and_blocks),
        cmocka_unit_test(test_a_kept_source_file_is_read_again_after_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
