#include "checks/evidence/declarations.h"

#include "base/hashing.h"
#include "base/names.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"

#include <dwarf.h>

enum { NESTING_MAX = 32 };

/* The empty name marks a unit that has been read. */
static struct declaration {
    uint64_t key;
    enum declared as;
    UT_hash_handle hh;
} * declarations;

static struct declaration *find(const Dwarf_Die *unit, const char *name, size_t length, bool adds)
{
    uint64_t key = hash_number(0, (uintptr_t)unit->addr);
    for (size_t i = 0; i < length; i++)
        key = key * 131 + (unsigned char)name_fold(name[i]);
    struct declaration *found;
    HASH_FIND(hh, declarations, &key, sizeof key, found);
    if (found || !adds)
        return found;
    debug_info_require((found = calloc(1, sizeof *found)));
    found->key = key;
    HASH_ADD(hh, declarations, key, sizeof key, found);
    debug_info_require(found->hh.tbl);
    return found;
}

static enum declared by_type(Dwarf_Die type, enum declared otherwise)
{
    Dwarf_Attribute attribute;
    for (int depth = 0; depth < NESTING_MAX; depth++) {
        if (!dwarf_formref_die(dwarf_attr_integrate(&type, DW_AT_type, &attribute), &type))
            break;
        if (dwarf_tag(&type) == DW_TAG_volatile_type || dwarf_tag(&type) == DW_TAG_atomic_type ||
            strstr(dwarf_diename(&type) ?: "", "atomic"))
            return DECLARED_ATOMIC;
    }
    return otherwise;
}

static enum declared by_tag(int tag)
{
    switch (tag) {
    case DW_TAG_variable:
    case DW_TAG_formal_parameter:
    case DW_TAG_member:
        return DECLARED_PLAIN;
    case DW_TAG_subprogram:
        return DECLARED_FUNCTION;
    case DW_TAG_typedef:
    case DW_TAG_enumerator:
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return DECLARED_TYPE;
    default:
        return DECLARED_NOT;
    }
}

/* The insides of the C++ library use every short name, for atomics too. */
static void read_scope(const Dwarf_Die *unit, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        const char *name = dwarf_diename(&child);
        if (name && by_tag(tag)) {
            struct declaration *known = find(unit, name, strlen(name), true);
            enum declared as = by_type(child, by_tag(tag));
            known->as = as > known->as ? as : known->as;
        }
        if (depth < NESTING_MAX && !(tag == DW_TAG_namespace && name && !strcmp(name, "std")))
            read_scope(unit, &child, depth + 1);
    }
}

enum declared declared_as(Dwarf_Die *unit, const char *name, size_t length)
{
    if (!find(unit, "", 0, false)) {
        read_scope(unit, unit, 0);
        find(unit, "", 0, true);
    }
    const struct declaration *known = find(unit, name, length, false);
    return known ? known->as : DECLARED_NOT;
}
