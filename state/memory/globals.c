#include "state/memory/globals.h"

#include "symbols/symbols.h"

#include <bsd/sys/tree.h>
#include <dwarf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { SEARCHED_DEBUG_BYTES = 2 << 20, NESTING_MAX = 16 };

/* In the addresses of the object's file. */
struct stretch {
    Dwfl_Module *module;
    Dwarf_Addr low, high;
    bool is_named;
    struct variable variable;
    RB_ENTRY(stretch) links;
};

/* Stretches that overlap count as equal. */
static int compare_stretches(const struct stretch *a, const struct stretch *b)
{
    if (a->module != b->module)
        return (uintptr_t)a->module < (uintptr_t)b->module ? -1 : 1;
    return a->high <= b->low ? -1 : a->low >= b->high;
}

RB_HEAD(stretches, stretch);
RB_GENERATE_INTERNAL(stretches, stretch, links, compare_stretches, __attribute__((unused)) static)

static struct stretches stretches; /* guarded by libdw's lock */

/* `global` starts as the one byte that is looked for. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct global *global = context;
    const ElfW(Phdr) *segment = NULL;
    bool is_relro = false;
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        bool pending_buffers =
            global->low - (object->dlpi_addr + header->p_vaddr) < header->p_memsz;
        segment = pending_buffers && header->p_type == PT_LOAD ? header : segment;
        is_relro |= pending_buffers && header->p_type == PT_GNU_RELRO;
    }
    if (!segment)
        return false;
    global->low = object->dlpi_addr + segment->p_vaddr;
    global->high = global->low + segment->p_memsz;
    global->is_writable = segment->p_flags & PF_W && !is_relro;
    return true;
}

/* The largest symbol that holds the address, or else the gap between symbols. */
static void read_symbols(struct stretch *stretch, Dwarf_Addr address)
{
    stretch->low = 0;
    stretch->high = UINT64_MAX;
    int count = dwfl_module_getsymtab(stretch->module);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr low;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(stretch->module, index, &symbol, &low, &section, NULL, NULL);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
            section == SHN_UNDEF || section >= SHN_LORESERVE)
            continue;
        GElf_Addr high = low + symbol.st_size;
        if (low <= address && address < high && symbol.st_size > stretch->variable.size)
            *stretch = (struct stretch){stretch->module, low, high, true,
                                        .variable = {name, symbol.st_size, NULL}};
        else if (!stretch->is_named && high <= address && high > stretch->low)
            stretch->low = high;
        else if (!stretch->is_named && low > address && low < stretch->high)
            stretch->high = low;
    }
}

struct declarations {
    const struct stretch *stretch;
    Dwarf_Addr bias;
    unsigned count;
    Dwarf_Die first;
};

static bool lies_in_stretch(Dwarf_Die *die, const struct declarations *found)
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
    return found->stretch->low <= address && address < found->stretch->high;
}

/* The members of a common block are passed over: each unit may divide it in its own way. */
static void find_declarations(Dwarf_Die *scope, struct declarations *found, unsigned depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable && lies_in_stretch(&child, found) && found->count++ == 0)
            found->first = child;
        if (depth < NESTING_MAX && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                    tag == DW_TAG_namespace || tag == DW_TAG_module))
            find_declarations(&child, found, depth + 1);
    }
}

static void read_declaration(struct stretch *stretch, const struct stack *stack)
{
    struct declarations found = {.stretch = stretch};
    for (Dwarf_Die *unit = NULL; !found.count &&
                                 (unit = dwfl_module_nextcu(stretch->module, unit, &found.bias)) &&
                                 dwarf_dieoffset(unit) < SEARCHED_DEBUG_BYTES;)
        find_declarations(unit, &found, 0);
    for (unsigned i = 0; !found.count && i < stack->depth; i++) {
        struct place place = place_of_frame(stack->frames[i]);
        const char *path =
            dwfl_module_info(stretch->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        Dwarf_Die *unit = strcmp(place.path, path) == 0
                              ? debug_info_unit(stretch->module, place.offset - 1, &found.bias)
                              : NULL;
        if (unit && dwarf_dieoffset(unit) >= SEARCHED_DEBUG_BYTES)
            find_declarations(unit, &found, 0);
    }
    /* Several variables share a symbol through EQUIVALENCE, or as merged constants. */
    struct variable declared;
    if (found.count == 1 && variable_read(&found.first, &declared) &&
        declared.size <= stretch->variable.size) {
        stretch->variable.name = declared.name;
        stretch->variable.shape = declared.size == stretch->variable.size ? declared.shape : NULL;
    }
}

static const struct stretch *stretch_at(Dwfl_Module *module, Dwarf_Addr address,
                                        const struct stack *stack)
{
    struct stretch key = {.module = module, .low = address, .high = address + 1};
    struct stretch *stretch = RB_FIND(stretches, &stretches, &key);
    if (stretch || !(stretch = calloc(1, sizeof *stretch)))
        return stretch;
    stretch->module = module;
    read_symbols(stretch, address);
    if (stretch->is_named)
        read_declaration(stretch, stack);
    if (!RB_INSERT(stretches, &stretches, stretch))
        return stretch;
    free(stretch);
    return NULL;
}

struct global_query {
    uintptr_t address;
    const struct stack *stack;
    struct global *global;
};

static void narrow_to_variable(Dwfl_Module *module, Dwarf_Addr in_file, void *context)
{
    const struct global_query *query = context;
    const struct stretch *stretch = module ? stretch_at(module, in_file, query->stack) : NULL;
    if (!stretch)
        return;
    uintptr_t address = query->address;
    struct global *global = query->global;
    if (in_file - stretch->low < address - global->low)
        global->low = address - (in_file - stretch->low);
    if (stretch->high - in_file < global->high - address)
        global->high = address + (stretch->high - in_file);
    global->is_named = stretch->is_named;
    global->variable = stretch->variable;
}

bool global_find(uintptr_t address, const struct stack *stack, struct global *global)
{
    *global = (struct global){.low = address};
    if (!dl_iterate_phdr(find_segment, global))
        return false;
    symbols_read_module((const void *)address, narrow_to_variable,
                        &(struct global_query){address, stack, global});
    return true;
}
