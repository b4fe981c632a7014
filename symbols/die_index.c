#include "symbols/die_index.h"

#include "base/hashing.h"
#include "symbols/debug_info.h"

#include <dwarf.h>

enum { NESTING_MAX = 64 };

enum index_kind { OF_UNITS, OF_FUNCTIONS, OF_CHILDREN, OF_MEMBERS, OF_STATICS, INDEX_KINDS };

struct entry {
    struct interval_node span; /* addresses, or the hash of a name */
    Dwarf_Die die;
};

struct index {
    const void *owner; /* the bytes of a debug entry, or a module */
    struct intervals entries;
    struct die_members members;
    UT_hash_handle hh;
};

static struct index *indexes[INDEX_KINDS];

/* Returns whether it is new, and so still to be filled. */
static bool index_get(enum index_kind kind, const void *owner, struct index **result)
{
    bool is_new = HASH_FIND_OR_ADD(indexes[kind], owner, owner, *result);
    debug_info_require(*result);
    return is_new;
}

static void index_add(struct index *index, uintptr_t low, uintptr_t high, const Dwarf_Die *die)
{
    if (low >= high)
        return;
    struct entry *entry = malloc(sizeof *entry);
    debug_info_require(entry);
    *entry = (struct entry){{.low = low, .high = high}, *die};
    intervals_add(&index->entries, &entry->span);
}

static void index_add_code(struct index *index, Dwarf_Die *die)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        index_add(index, low, high, die);
}

static Dwarf_Die *die_of(const struct interval_node *node)
{
    return &CONTAINER_OF(node, struct entry, span)->die;
}

/* Of several, the first in the file. */
static Dwarf_Die *index_find(const struct index *index, Dwarf_Addr pc)
{
    Dwarf_Die *first = NULL;
    INTERVALS_EACH (node, &index->entries, pc, pc + 1)
        if (!first || dwarf_dieoffset(die_of(node)) < dwarf_dieoffset(first))
            first = die_of(node);
    return first;
}

Dwarf_Die *die_unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* Clang writes no .debug_aranges. */
    if (!dwfl_module_getdwarf(module, bias))
        return NULL;
    struct index *index;
    if (index_get(OF_UNITS, module, &index))
        for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
            index_add_code(index, unit);
    return index_find(index, address - *bias);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void add_functions(struct index *index, Dwarf_Die *scope, bool with_inlined, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram || (with_inlined && tag == DW_TAG_inlined_subroutine))
            index_add_code(index, &child);
        if (depth < NESTING_MAX && may_hold_functions(tag))
            add_functions(index, &child, with_inlined, depth + 1);
    }
}

Dwarf_Die *die_function_at(Dwarf_Die *scope, Dwarf_Addr pc)
{
    struct index *index;
    if (index_get(OF_FUNCTIONS, scope->addr, &index))
        add_functions(index, scope, dwarf_tag(scope) != DW_TAG_compile_unit, 0);
    return index_find(index, pc);
}

Dwarf_Die *die_child_at(Dwarf_Die *scope, Dwarf_Addr pc)
{
    struct index *index;
    Dwarf_Die child;
    if (index_get(OF_CHILDREN, scope->addr, &index))
        EACH_CHILD (child, scope)
            index_add_code(index, &child);
    return index_find(index, pc);
}

static uintptr_t hash_name(const char *name, size_t length)
{
    return XXH32(name, length, 0);
}

static const struct index *index_of_members(Dwarf_Die *scope)
{
    struct index *index;
    if (!index_get(OF_MEMBERS, scope->addr, &index))
        return index;
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            debug_info_require(VECTOR_PUSH(&index->members.blocks, child));
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
            continue;
        debug_info_require(VECTOR_PUSH(&index->members.variables, child));
        const char *name = dwarf_diename(&child);
        if (name) {
            uintptr_t hash = hash_name(name, strlen(name));
            index_add(index, hash, hash + 1, &child);
        }
    }
    return index;
}

const struct die_members *die_members_of(Dwarf_Die *scope)
{
    return &index_of_members(scope)->members;
}

Dwarf_Die *die_variable_named(Dwarf_Die *scope, const char *name, size_t length, int line)
{
    const struct index *index = index_of_members(scope);
    uintptr_t hash = hash_name(name, length);
    Dwarf_Die *last = NULL;
    INTERVALS_EACH (node, &index->entries, hash, hash + 1) {
        const char *own = dwarf_diename(die_of(node));
        int declared_at = 0;
        dwarf_decl_line(die_of(node), &declared_at);
        if (strlen(own) == length && memcmp(own, name, length) == 0 && declared_at <= line)
            last = die_of(node);
    }
    return last;
}

static bool read_static_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &ops, &count) != 0 || count == 0 ||
        ops[count - 1].atom == DW_OP_stack_value) /* a pointer whose value is known */
        return false;
    *address = ops->number;
    return ops->atom == DW_OP_addr ||
           (ops->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void add_statics(struct index *index, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        Dwarf_Addr address;
        if (tag == DW_TAG_variable && read_static_address(&child, &address))
            index_add(index, address, address + 1, &child);
        if (depth < NESTING_MAX && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                    tag == DW_TAG_namespace || tag == DW_TAG_module))
            add_statics(index, &child, depth + 1);
    }
}

unsigned die_statics_in(Dwarf_Die *unit, struct interval span, Dwarf_Die **found)
{
    struct index *index;
    if (index_get(OF_STATICS, unit->addr, &index))
        add_statics(index, unit, 0);
    unsigned count = 0;
    INTERVALS_EACH (node, &index->entries, span.low, span.high) {
        *found = die_of(node);
        count++;
    }
    return count;
}
