#include "state/memory/call_source.h"

#include "base/names.h"
#include "symbols/debug_info.h"

#include <dwarf.h>

static int take_if_holding(Dwarf_Die *function, void *context)
{
    struct code_site *site = context;
    site->function = *function;
    return dwarf_haspc(function, site->pc) > 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* gcc lists its switches after its name, unless it is told not to. */
static bool gcc_may_have_optimised(const char *producer)
{
    const char *level = strstr(producer, " -O");
    return level ? level[3] != '0' || strstr(level + 1, " -O") : !strstr(producer, " -");
}

bool code_site_find(Dwfl_Module *module, Dwarf_Addr address, struct code_site *site)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = debug_info_unit(module, address, &bias);
    *site = (struct code_site){.module = module, .unit = unit, .pc = address - bias};
    if (!unit || dwarf_getfuncs(unit, take_if_holding, site, 0) <= 0)
        return false;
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
