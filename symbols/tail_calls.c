#include "symbols/tail_calls.h"

#include "base/names.h"
#include "symbols/call_site.h"
#include "symbols/die_index.h"
#include "symbols/symbol_table.h"

#include <dwarf.h>
#include <strings.h>

enum { FUNCTIONS_MAX = 64 };

struct search {
    Dwfl_Module *module;
    const char *call;
    struct tail_calls path, found;
    unsigned ways, functions;
};

static bool is_mpi(const char *name)
{
    return strncasecmp(name, "mpi_", strlen("mpi_")) == 0;
}

/* Fortran's names for it are mpi_wait_ and mpi_wait_f08_. */
static bool is_wanted(const struct search *search, const char *name)
{
    size_t length = search->call ? strlen(search->call) : 0;
    return !length || (strncasecmp(name, search->call, length) == 0 &&
                       text_matches(name + length, "?(_)|_f08*"));
}

static void search_function(struct search *search, Dwarf_Addr entry);

/* `jump` has DWARF 5's attributes, or those of GNU's earlier extension. */
static void follow(struct search *search, Dwarf_Die *jump, Dwarf_Addr bias)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr after, entry;
    Dwarf_Die callee;
    if (dwarf_formaddr(dwarf_attr(jump, DW_AT_call_pc, &attribute), &after) == 0)
        after++; /* Clang gives the jump's own address. */
    else if (dwarf_formaddr(dwarf_attr(jump, DW_AT_call_return_pc, &attribute), &after) != 0 &&
             dwarf_lowpc(jump, &after) != 0)
        return;
    if (!dwarf_formref_die(dwarf_attr(jump, DW_AT_call_origin, &attribute)
                               ?: dwarf_attr(jump, DW_AT_abstract_origin, &attribute),
                           &callee))
        return;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(&callee, DW_AT_linkage_name, &attribute))
            ?: dwarf_diename(&callee);
    if (!name)
        return;
    search->path.returns[search->path.count++] = after + bias;
    if (!is_mpi(name)) {
        search_function(search, dwarf_entrypc(&callee, &entry) == 0
                                    ? entry + bias
                                    : symbol_address(search->module, name));
    } else if (is_wanted(search, name)) {
        search->found = search->path;
        search->ways++;
    }
    search->path.count--;
}

static void search_scope(struct search *search, Dwarf_Die *scope, Dwarf_Addr bias)
{
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            search_scope(search, &child, bias);
        else if (dwarf_hasattr(&child, DW_AT_call_tail_call) ||
                 dwarf_hasattr(&child, DW_AT_GNU_tail_call))
            follow(search, &child, bias);
    }
}

static void search_function(struct search *search, Dwarf_Addr entry)
{
    if (!entry || search->path.count == TAIL_CALLS_MAX || search->functions++ >= FUNCTIONS_MAX)
        return;
    Dwarf_Addr bias;
    Dwarf_Die *unit = die_unit_at(search->module, entry, &bias);
    Dwarf_Die *function = unit ? die_function_at(unit, entry - bias) : NULL;
    if (function)
        search_scope(search, function, bias);
}

struct tail_calls tail_calls_from(Dwfl_Module *module, Dwarf_Addr return_address, const char *call)
{
    struct search search = {.module = module, .call = call};
    Dwarf_Addr bias, target = call_site_target(module, return_address);
    if (target && !die_unit_at(module, target, &bias)) {
        /* A shared library calls even its own functions through the GOT. */
        const char *name = call_target_name(module, target);
        target = name && !is_mpi(name) ? symbol_address(module, name) : 0;
    }
    search_function(&search, target);
    return search.ways == 1 && search.functions <= FUNCTIONS_MAX ? search.found
                                                                 : (struct tail_calls){0};
}
