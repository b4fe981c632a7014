/* An instruction of the program, as debug information describes it. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct code_site {
    Dwfl_Module *module;
    Dwarf_Die *unit;
    Dwarf_Die function; /* the outermost one, if others are inlined there */
    Dwarf_Addr pc;
    bool is_gcc, is_fortran;
    bool is_optimised; /* or may be */
    bool has_stack_protector;
};

/* False without debug information. libdw must be locked. */
bool code_site_find(Dwfl_Module *module, Dwarf_Addr address, struct code_site *site);
