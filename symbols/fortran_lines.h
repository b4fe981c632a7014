/* gfortran 12 gives many calls with an intent(out) argument the line on which their procedure
 * starts. The true line is found by matching the callee's name against the source. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct fortran_call {
    Dwfl_Module *module;
    Dwarf_Addr bias;
    Dwarf_Die *unit, *procedure;
    Dwarf_Addr return_address;
    const char *inlined_callee; /* NULL for a real call */
    const char *path;           /* "" if the source is not to be trusted */
};

bool fortran_line_is_suspect(Dwarf_Die *unit, Dwarf_Die *procedure, int line);

/* The line of the call; failing that, the last line known to come before it. */
int fortran_line_recover(const struct fortran_call *call, int suspect_line);
