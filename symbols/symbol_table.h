/* An object's symbols that have a size. libdw decodes the whole table for each question, so it is
 * copied once. That needs libdw to be locked, but reads no debug information. */
#pragma once

#include "base/intervals.h"

#include <elfutils/libdwfl.h>

/* The name of the symbol that holds the address, or NULL. */
const char *symbol_name_at(Dwfl_Module *module, Dwarf_Addr address);

/* The address of the function of this name, or 0. */
Dwarf_Addr symbol_address(Dwfl_Module *module, const char *name);

/* The name and span of the largest variable that holds the address; else NULL, and the gap between
 * the variables around it. */
const char *symbol_variable_at(Dwfl_Module *module, Dwarf_Addr address, struct interval *span);
