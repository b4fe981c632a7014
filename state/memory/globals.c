/* Variables with static storage, from the symbol table and debug information. */
#include "state/memory/storage.h"

#include "base/intervals.h"
#include "state/memory/mappings.h"
#include "symbols/die_index.h"
#include "symbols/symbol_table.h"
#include "symbols/symbols.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { SEARCHED_DEBUG_BYTES = 2 << 20 };

/* A symbol, or the gap between two. */
struct symbol {
    struct interval_node span; /* in the addresses of the object's file */
    Dwfl_Module *module;
    struct variable variable; /* without a name for a gap */
};

static struct intervals symbols; /* of all objects; guarded by libdw's lock */

/* `storage` starts at the one byte that is looked for. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct storage *storage = context;
    const ElfW(Phdr) *segment = NULL;
    bool is_relro = false;
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        bool has_byte = storage->low - (object->dlpi_addr + header->p_vaddr) < header->p_memsz;
        segment = has_byte && header->p_type == PT_LOAD ? header : segment;
        is_relro |= has_byte && header->p_type == PT_GNU_RELRO;
    }
    if (!segment)
        return false;
    storage->low = object->dlpi_addr + segment->p_vaddr;
    storage->high = storage->low + segment->p_memsz;
    storage->may_be_painted = storage->is_writable = segment->p_flags & PF_W && !is_relro;
    return true;
}

struct declarations {
    const struct symbol *symbol;
    Dwarf_Addr bias;
    unsigned count;
    Dwarf_Die *die;
};

static void find_declarations(Dwarf_Die *unit, struct declarations *found)
{
    const struct interval_node *span = &found->symbol->span;
    found->count = die_statics_in(
        unit, (struct interval){span->low - found->bias, span->high - found->bias}, &found->die);
}

static void read_declaration(struct symbol *symbol, const struct stack *stack)
{
    struct declarations found = {.symbol = symbol};
    for (Dwarf_Die *unit = NULL; !found.count &&
                                 (unit = dwfl_module_nextcu(symbol->module, unit, &found.bias)) &&
                                 dwarf_dieoffset(unit) < SEARCHED_DEBUG_BYTES;)
        find_declarations(unit, &found);
    for (unsigned i = 0; !found.count && i < stack->depth; i++) {
        struct place place = place_of_frame(stack->frames[i]);
        const char *path =
            dwfl_module_info(symbol->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        Dwarf_Die *unit = strcmp(place.path, path) == 0
                              ? die_unit_at(symbol->module, place.offset - 1, &found.bias)
                              : NULL;
        if (unit && dwarf_dieoffset(unit) >= SEARCHED_DEBUG_BYTES)
            find_declarations(unit, &found);
    }
    /* Several variables share a symbol through EQUIVALENCE, or as merged constants. */
    struct variable declared;
    if (found.count == 1 && variable_read(found.die, &declared) &&
        declared.size <= symbol->variable.size) {
        symbol->variable.name = declared.name;
        symbol->variable.line = declared.line;
        symbol->variable.type = declared.size == symbol->variable.size ? declared.type : NULL;
    }
}

static const struct symbol *known_symbol(const Dwfl_Module *module, uintptr_t low, uintptr_t high)
{
    INTERVALS_EACH (node, &symbols, low, high)
        if (CONTAINER_OF(node, struct symbol, span)->module == module)
            return CONTAINER_OF(node, struct symbol, span);
    return NULL;
}

/* NULL also for a symbol that partly overlaps a known one, since the bounds are then in doubt. */
static const struct symbol *symbol_at(Dwfl_Module *module, Dwarf_Addr address,
                                      const struct stack *stack)
{
    const struct symbol *known = known_symbol(module, address, address + 1);
    if (known)
        return known;
    struct interval span;
    const char *name = symbol_variable_at(module, address, &span);
    struct symbol *added, found = {{.low = span.low, .high = span.high},
                                   module,
                                   {name, name ? span.high - span.low : 0, NULL, 0}};
    if (known_symbol(module, found.span.low, found.span.high) || !(added = malloc(sizeof *added)))
        return NULL;
    if (found.variable.name)
        read_declaration(&found, stack);
    *added = found;
    intervals_add(&symbols, &added->span);
    return added;
}

struct query {
    uintptr_t address;
    const struct stack *stack;
    struct storage *storage;
};

static void narrow_to_variable(Dwfl_Module *module, Dwarf_Addr in_file, void *context)
{
    const struct query *query = context;
    const struct symbol *symbol = module ? symbol_at(module, in_file, query->stack) : NULL;
    if (!symbol)
        return;
    uintptr_t address = query->address;
    struct storage *storage = query->storage;
    storage->low = address - MIN(in_file - symbol->span.low, address - storage->low);
    storage->high = address + MIN(symbol->span.high - in_file, storage->high - address);
    storage->kind = symbol->variable.name ? STORAGE_GLOBAL : STORAGE_STATIC;
    storage->variable = symbol->variable;
}

bool storage_find_static(struct call *call, uintptr_t address, struct storage *storage)
{
    struct mapping mapping;
    *storage = (struct storage){STORAGE_STATIC, .low = address};
    if (!dl_iterate_phdr(find_segment, storage))
        return false;
    symbols_read_module((const void *)address, narrow_to_variable,
                        &(struct query){address, call_stack(call), storage});
    /* The program may have made it writable since it was loaded. */
    if (!storage->is_writable)
        storage->is_writable =
            mappings_find(address, &mapping) != MAPPING_FOUND || mapping.protection & PROT_WRITE;
    return true;
}
