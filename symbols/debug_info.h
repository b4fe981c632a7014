/* libdw's view of the objects on disk. It never asks debuginfod, or anything else on a network. */
#pragma once

#include "symbols/place.h"

#include <elfutils/libdwfl.h>
#include <time.h>

/* For Dwfl_Callbacks: looks by build id, and by debug link beside the object. */
int debug_info_find(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word crc, char **found_path);

/* The place's object at the addresses that its file gives. NULL if the file is gone, or is no
 * longer the one that was loaded. It stays open. Not thread-safe. */
Dwfl_Module *debug_info_open(struct place place);
/* When the file of a module from debug_info_open was last written. */
struct timespec debug_info_link_time(Dwfl_Module *module);

/* The compilation unit that holds `address`. */
Dwarf_Die *debug_info_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias);

bool debug_info_is_fortran(Dwarf_Die *unit);
