#include "state/memory/block_variables.h"

#include "base/hashing.h"
#include "state/memory/source_type.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"

#include <dwarf.h>
#include <sys/param.h>

enum { NESTING_MAX = 64 };

struct known_function {
    const void *die;
    struct block_variables variables;
    UT_hash_handle hh;
};

static struct known_function *known_functions;

bool variable_may_be_array(Dwarf_Die *die)
{
    Dwarf_Die type;
    if (dwarf_tag(die) != DW_TAG_variable || dwarf_hasattr_integrate(die, DW_AT_const_value))
        return false;
    return !die_type(die, &type) ||
           (dwarf_tag(&type) != DW_TAG_base_type && !dwarf_hasattr(&type, DW_AT_data_location));
}

/* All code, if the list cannot be read to its end. */
static struct interval code_of_list(Dwarf_Attribute *list)
{
    struct interval code = {UINTPTR_MAX, 0};
    Dwarf_Addr base, low, high;
    Dwarf_Op *ops;
    size_t count;
    ptrdiff_t at = 0;
    while ((at = dwarf_getlocations(list, at, &base, &low, &high, &ops, &count)) > 0)
        code = (struct interval){MIN(code.low, low), MAX(code.high, high)};
    return at == 0 ? code : (struct interval){0, UINTPTR_MAX};
}

static struct block_variable describe(Dwarf_Die *die)
{
    struct block_variable variable = {.die = *die, .may_be_array = variable_may_be_array(die)};
    Dwarf_Attribute location;
    Dwarf_Block expression;
    Dwarf_Die type;
    if (!dwarf_attr(die, DW_AT_location, &location)) {
        variable.likeness = variable.may_be_array;
    } else if (dwarf_formblock(&location, &expression) == 0) {
        uintptr_t type_key = die_type(die, &type) ? (uintptr_t)type.addr : 0;
        variable.likeness =
            XXH64(expression.data, expression.length, hash_number(type_key, variable.may_be_array));
        variable.code.high = UINTPTR_MAX;
    } else {
        variable.likeness = (uintptr_t)die->addr;
        variable.code = code_of_list(&location);
    }
    return variable;
}

static void add_blocks(struct block_variables *variables, Dwarf_Die *scope, unsigned depth)
{
    const struct die_members *members = die_members_of(scope);
    VECTOR_EACH (block, &members->blocks) {
        const struct die_members *inner = die_members_of(block);
        VECTOR_EACH (die, &inner->variables)
            debug_info_require(VECTOR_PUSH(&variables->distinct, describe(die)));
        if (depth < NESTING_MAX)
            add_blocks(variables, block, depth + 1);
    }
}

static int compare_likeness(const void *first, const void *second)
{
    const struct block_variable *a = first, *b = second;
    return (a->likeness > b->likeness) - (a->likeness < b->likeness);
}

static void drop_repeats(struct block_variables *variables)
{
    struct block_variable *items = variables->distinct.items;
    if (!items)
        return;
    qsort(items, variables->distinct.count, sizeof *items, compare_likeness);
    size_t kept = 0;
    VECTOR_EACH (variable, &variables->distinct)
        if (!kept || variable->likeness != items[kept - 1].likeness)
            items[kept++] = *variable;
    variables->distinct.count = kept;
}

const struct block_variables *block_variables_of(Dwarf_Die *function)
{
    struct known_function *known;
    HASH_FIND_PTR(known_functions, &function->addr, known);
    if (known)
        return &known->variables;
    known = calloc(1, sizeof *known);
    debug_info_require(known);
    known->die = function->addr;
    HASH_ADD_PTR(known_functions, die, known);
    debug_info_require(known->hh.tbl);
    add_blocks(&known->variables, function, 1);
    drop_repeats(&known->variables);
    return &known->variables;
}
