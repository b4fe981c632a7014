#include "state/memory/local_set.h"

#include "base/arch/processor.h"
#include "base/hashing.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"

#include <dwarf.h>

enum { NESTING_MAX = 64 };

struct known_set {
    const void *die;
    struct local_set set;
    UT_hash_handle hh;
};

struct block_variable {
    uint64_t likeness;
    Dwarf_Die die;
};

typedef VECTOR(struct block_variable) block_variables;

const Dwarf_Op *location_only_operation(Dwarf_Die *die, unsigned name, Dwarf_Addr pc)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_attr(die, name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, pc, &ops, &count, 1) == 1 && count == 1
               ? ops
               : NULL;
}

/* Whether the entry may stand for an array on the stack, going by all but its place. */
static bool may_be_array(Dwarf_Die *die)
{
    Dwarf_Die type;
    if (dwarf_tag(die) != DW_TAG_variable || dwarf_hasattr_integrate(die, DW_AT_const_value))
        return false;
    return !die_type(die, &type) ||
           (dwarf_tag(&type) != DW_TAG_base_type && !dwarf_hasattr(&type, DW_AT_data_location));
}

/* Sets all but its `code`. False unless the operation names a place on the stack. */
static bool local_read(struct local *local, Dwarf_Die *die, const Dwarf_Op *op)
{
    if (!op || (op->atom != DW_OP_fbreg && op->atom != DW_OP_breg0 + DWARF_SP &&
                op->atom != DW_OP_breg0 + DWARF_FP))
        return false;
    local->origin = op->atom == DW_OP_fbreg              ? ORIGIN_FRAME_BASE
                    : op->atom == DW_OP_breg0 + DWARF_SP ? ORIGIN_SP
                                                         : ORIGIN_FP;
    if (!variable_read(die, &local->variable))
        return false;
    local->offsets.low = LOCAL_OFFSET_BIAS + op->number;
    local->offsets.high = local->offsets.low + local->variable.size;
    return local->offsets.low < local->offsets.high;
}

static bool is_placed(Dwarf_Die *die, Dwarf_Addr pc)
{
    const Dwarf_Op *op = location_only_operation(die, DW_AT_location, pc);
    struct local local;
    return local_read(&local, die, op) || (op && op->atom == DW_OP_addr);
}

bool local_set_places_every_array(const struct local_set *set, Dwarf_Addr pc)
{
    if (set->has_unplaced_array)
        return false;
    VECTOR_EACH (array, &set->moving_arrays)
        if (!is_placed(array, pc))
            return false;
    return true;
}

static void add_place(struct local_set *set, Dwarf_Die *die, const Dwarf_Op *op,
                      struct interval code)
{
    struct local local = {.code = code, .die = *die};
    if (local_read(&local, die, op))
        debug_info_require(VECTOR_PUSH(&set->locals, local));
}

static void add_moving(struct local_set *set, Dwarf_Die *die, Dwarf_Attribute *list)
{
    Dwarf_Addr base, low, high;
    Dwarf_Op *ops;
    size_t count, count_before = set->locals.count;
    ptrdiff_t at = 0;
    while ((at = dwarf_getlocations(list, at, &base, &low, &high, &ops, &count)) > 0)
        add_place(set, die, count == 1 ? ops : NULL, (struct interval){low, high});
    if (at < 0) {
        set->locals.count = count_before;
        debug_info_require(VECTOR_PUSH(&set->unreadable, *die));
    }
    if (may_be_array(die))
        debug_info_require(VECTOR_PUSH(&set->moving_arrays, *die));
}

static void add_variable(struct local_set *set, Dwarf_Die *die)
{
    Dwarf_Attribute location;
    Dwarf_Block expression;
    if (dwarf_attr(die, DW_AT_location, &location) && dwarf_formblock(&location, &expression)) {
        add_moving(set, die, &location);
        return;
    }
    const Dwarf_Op *op = location_only_operation(die, DW_AT_location, 0);
    size_t count_before = set->locals.count;
    add_place(set, die, op, (struct interval){0, UINTPTR_MAX});
    if (set->locals.count == count_before && !(op && op->atom == DW_OP_addr))
        set->has_unplaced_array |= may_be_array(die);
}

static const struct local_set *index_places(struct local_set *set)
{
    VECTOR_EACH (local, &set->locals)
        intervals_add(&set->by_origin[local->origin], &local->offsets);
    return set;
}

const struct local_set *local_set_of_unreadable(const struct local_set *set, Dwarf_Addr pc)
{
    struct local_set *here = calloc(1, sizeof *here);
    debug_info_require(here);
    VECTOR_EACH (die, &set->unreadable)
        add_place(here, die, location_only_operation(die, DW_AT_location, pc),
                  (struct interval){pc, pc + 1});
    return index_places(here);
}

static const struct local_set *find_or_read(struct known_set **table, Dwarf_Die *die,
                                            void (*read)(struct local_set *, Dwarf_Die *))
{
    struct known_set *known;
    bool is_new = HASH_FIND_OR_ADD(*table, die, die->addr, known);
    debug_info_require(known);
    if (!is_new)
        return &known->set;
    read(&known->set, die);
    return index_places(&known->set);
}

static void read_scope(struct local_set *set, Dwarf_Die *scope)
{
    const struct die_members *members = die_members_of(scope);
    VECTOR_EACH (variable, &members->variables)
        add_variable(set, variable);
}

const struct local_set *local_set_of_scope(Dwarf_Die *scope)
{
    static struct known_set *scopes;
    return find_or_read(&scopes, scope, read_scope);
}

static uint64_t likeness_of(Dwarf_Die *die)
{
    Dwarf_Attribute location;
    Dwarf_Block expression;
    Dwarf_Die type;
    if (!dwarf_attr(die, DW_AT_location, &location))
        return may_be_array(die);
    if (dwarf_formblock(&location, &expression) != 0)
        return (uintptr_t)die->addr;
    uintptr_t type_key = die_type(die, &type) ? (uintptr_t)type.addr : 0;
    return XXH64(expression.data, expression.length, hash_number(type_key, may_be_array(die)));
}

static void list_blocks(block_variables *variables, Dwarf_Die *scope, unsigned depth)
{
    const struct die_members *members = die_members_of(scope);
    VECTOR_EACH (block, &members->blocks) {
        const struct die_members *inner = die_members_of(block);
        VECTOR_EACH (die, &inner->variables)
            debug_info_require(
                VECTOR_PUSH(variables, (struct block_variable){likeness_of(die), *die}));
        if (depth < NESTING_MAX)
            list_blocks(variables, block, depth + 1);
    }
}

static int compare_likeness(const void *first, const void *second)
{
    const struct block_variable *a = first, *b = second;
    return (a->likeness > b->likeness) - (a->likeness < b->likeness);
}

static void read_blocks(struct local_set *set, Dwarf_Die *function)
{
    block_variables variables = {0};
    list_blocks(&variables, function, 1);
    VECTOR_SORT(&variables, compare_likeness);
    VECTOR_EACH (variable, &variables)
        if (variable == variables.items || variable->likeness != variable[-1].likeness)
            add_variable(set, &variable->die);
    VECTOR_FREE(&variables);
}

const struct local_set *local_set_of_blocks(Dwarf_Die *function)
{
    static struct known_set *functions;
    return find_or_read(&functions, function, read_blocks);
}
