/* Opens object files and their debug information with libdw. It never asks debuginfod, or anything
 * else on a network. */
#pragma once

#include "symbols/place.h"

#include <elfutils/libdwfl.h>
#include <time.h>

/* The place's object at the addresses that its file gives. NULL if the file is gone, or is no
 * longer the one that was loaded. It stays open. Not thread-safe. */
Dwfl_Module *debug_info_open(struct place place);
/* When the file of a module from debug_info_open was last written. */
struct timespec debug_info_link_time(Dwfl_Module *module);

/* The compilation unit that holds `address`. */
Dwarf_Die *debug_info_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias);

bool debug_info_is_fortran(Dwarf_Die *unit);

/* The contents of a section, as far as libdw has uncompressed them; NULL if there is none. */
const Elf_Data *debug_info_section(Elf *elf, const char *name);
