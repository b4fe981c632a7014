#include "state/memory/call_source.h"

#include "base/names.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"

#include <dwarf.h>

/* gcc lists its switches after its name, unless it is told not to. */
static bool gcc_may_have_optimised(const char *producer)
{
    const char *level = strstr(producer, " -O");
    return level ? level[3] != '0' || strstr(level + 1, " -O") : !strstr(producer, " -");
}

bool code_site_find(Dwfl_Module *module, Dwarf_Addr address, struct code_site *site)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = die_unit_at(module, address, &bias);
    *site = (struct code_site){.module = module, .unit = unit, .pc = address - bias};
    const Dwarf_Die *function = unit ? die_function_at(unit, site->pc) : NULL;
    if (!function)
        return false;
    site->function = *function;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
    site->is_gcc = text_starts_with(producer, "GNU ");
    site->is_fortran = debug_info_is_fortran(unit);
    site->is_optimised = site->is_gcc
                             ? gcc_may_have_optimised(producer)
                             : dwarf_hasattr(&site->function, DW_AT_call_all_calls) ||
                                   dwarf_hasattr(&site->function, DW_AT_GNU_all_call_sites);
    site->has_stack_protector = site->is_gcc && strstr(producer, " -fstack-protector");
    return true;
}
