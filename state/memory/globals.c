/* Variables with static storage, from the symbol table and debug information. */
#include "state/memory/storage.h"

#include "base/intervals.h"
#include "state/memory/mappings.h"
#include "symbols/symbols.h"

#include <dwarf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { SEARCHED_DEBUG_BYTES = 2 << 20, NESTING_MAX = 16 };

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

/* The largest symbol that holds the address, or else the gap between symbols. */
static void read_symbols(struct symbol *symbol, Dwarf_Addr address)
{
    int count = dwfl_module_getsymtab(symbol->module);
    for (int index = 1; index < count; index++) {
        GElf_Sym entry;
        GElf_Addr low;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(symbol->module, index, &entry, &low, &section, NULL, NULL);
        if (!name || GELF_ST_TYPE(entry.st_info) != STT_OBJECT || !entry.st_size ||
            section == SHN_UNDEF || section >= SHN_LORESERVE)
            continue;
        GElf_Addr high = low + entry.st_size;
        if (low <= address && address < high && entry.st_size > symbol->variable.size)
            *symbol = (struct symbol){
                {.low = low, .high = high}, symbol->module, {name, entry.st_size, NULL}};
        else if (!symbol->variable.name && high <= address && high > symbol->span.low)
            symbol->span.low = high;
        else if (!symbol->variable.name && low > address && low < symbol->span.high)
            symbol->span.high = low;
    }
}

struct declarations {
    const struct symbol *symbol;
    Dwarf_Addr bias;
    unsigned count;
    Dwarf_Die first;
};

static bool lies_in_symbol(Dwarf_Die *die, const struct declarations *found)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &ops, &count) != 0 || count == 0 ||
        ops[count - 1].atom == DW_OP_stack_value) /* a pointer whose value is known */
        return false;
    Dwarf_Addr address = ops->number;
    if (ops->atom != DW_OP_addr &&
        (ops->atom != DW_OP_addrx || dwarf_getlocation_attr(&location, ops, &indexed) != 0 ||
         dwarf_formaddr(&indexed, &address) != 0))
        return false;
    address += found->bias;
    return found->symbol->span.low <= address && address < found->symbol->span.high;
}

/* The members of a common block are passed over: each unit may divide it in its own way. */
static void find_declarations(Dwarf_Die *scope, struct declarations *found, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable && lies_in_symbol(&child, found) && found->count++ == 0)
            found->first = child;
        if (depth < NESTING_MAX && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                    tag == DW_TAG_namespace || tag == DW_TAG_module))
            find_declarations(&child, found, depth + 1);
    }
}

static void read_declaration(struct symbol *symbol, const struct stack *stack)
{
    struct declarations found = {.symbol = symbol};
    for (Dwarf_Die *unit = NULL; !found.count &&
                                 (unit = dwfl_module_nextcu(symbol->module, unit, &found.bias)) &&
                                 dwarf_dieoffset(unit) < SEARCHED_DEBUG_BYTES;)
        find_declarations(unit, &found, 0);
    for (unsigned i = 0; !found.count && i < stack->depth; i++) {
        struct place place = place_of_frame(stack->frames[i]);
        const char *path =
            dwfl_module_info(symbol->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        Dwarf_Die *unit = strcmp(place.path, path) == 0
                              ? debug_info_unit(symbol->module, place.offset - 1, &found.bias)
                              : NULL;
        if (unit && dwarf_dieoffset(unit) >= SEARCHED_DEBUG_BYTES)
            find_declarations(unit, &found, 0);
    }
    /* Several variables share a symbol through EQUIVALENCE, or as merged constants. */
    struct variable declared;
    if (found.count == 1 && variable_read(&found.first, &declared) &&
        declared.size <= symbol->variable.size) {
        symbol->variable.name = declared.name;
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
    struct symbol found = {{.high = UINTPTR_MAX}, .module = module}, *added;
    read_symbols(&found, address);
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
