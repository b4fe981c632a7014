/* Finds debug entries by address or by name. libdw would search their unit each time, and a unit
 * may have thousands of call sites. Each index is made at its first use, with libdw locked, and is
 * never freed. */
#pragma once

#include "base/intervals.h"
#include "base/vector.h"

#include <elfutils/libdwfl.h>

/* The compilation unit that holds `address`, or NULL. */
Dwarf_Die *die_unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias);

/* In a unit, the outermost function that holds `pc`; in a function, the next one inlined there; or
 * NULL. Unlike dwarf_getscopes, this finds Fortran's contained procedures and C++ lambdas, whose
 * code lies outside that of their parents, and functions inlined from other units. */
Dwarf_Die *die_function_at(Dwarf_Die *scope, Dwarf_Addr pc);

/* The child that holds `pc`, or NULL. */
Dwarf_Die *die_child_at(Dwarf_Die *scope, Dwarf_Addr pc);

/* Of a scope's children. */
struct die_members {
    VECTOR(Dwarf_Die) variables; /* and parameters */
    VECTOR(Dwarf_Die) blocks;    /* and inlined calls */
};

const struct die_members *die_members_of(Dwarf_Die *scope);

/* The last of the scope's variables of this name that is declared by `line`, or NULL. */
Dwarf_Die *die_variable_named(Dwarf_Die *scope, const char *name, size_t length, int line);

/* How many variables anywhere in the unit start in `span`, and one of them. The members of a common
 * block do not count: each unit may divide it in its own way. */
unsigned die_statics_in(Dwarf_Die *unit, struct interval span, Dwarf_Die **found);

/* `child` is a Dwarf_Die that the caller declares. */
#define EACH_CHILD(child, die)                                                                     \
    for (int end_ = dwarf_child(die, &(child)); !end_; end_ = dwarf_siblingof(&(child), &(child)))
