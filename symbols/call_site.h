/* Reads the callee of a call from its machine code. */
#pragma once

#include <elfutils/libdwfl.h>

/* The address of the function, or of its slot in the GOT; 0 if no direct call returns there. */
Dwarf_Addr call_site_target(Dwfl_Module *module, Dwarf_Addr return_address);

/* The linker's name for that, or NULL. */
const char *call_target_name(Dwfl_Module *module, Dwarf_Addr target);
