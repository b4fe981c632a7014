#include "state/memory/frames.h"

#include "base/arch/processor.h"
#include "base/files.h"
#include "base/hashing.h"
#include "state/memory/block_variables.h"
#include "state/memory/call_source.h"
#include "symbols/die_index.h"
#include "symbols/site_memo.h"
#include "symbols/symbols.h"

#include <dwarf.h>

enum { NESTING_MAX = 64 };

struct known_layout {
    struct layout_key {
        Dwfl_Module *module;
        Dwarf_Addr address;
    } key;
    struct layout layout;
    UT_hash_handle hh;
};

struct location {
    enum frame_register base;
    int64_t offset;
};

struct reader {
    struct layout *layout;
    const struct code_site *site;
    bool shares_slots, has_frame_base, has_failed;
    struct location frame_base;
    int64_t pushed_bytes; /* by which the stack pointer is off; negative if unknown */
};

static struct known_layout *known_layouts;

/* The one operation of a location, at this call. Anything longer is not plain memory. */
static const Dwarf_Op *only_operation(const struct reader *reader, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_attr(die, name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, reader->site->pc, &ops, &count, 1) == 1 &&
                   count == 1
               ? ops
               : NULL;
}

static bool locate_from_register(const struct reader *reader, int number, int64_t offset,
                                 struct location *location)
{
    if (number == DWARF_SP && reader->pushed_bytes >= 0)
        *location = (struct location){REGISTER_SP, offset + reader->pushed_bytes};
    else if (number == DWARF_FP)
        *location = (struct location){REGISTER_FP, offset};
    else
        return false;
    return true;
}

static bool locate(const struct reader *reader, const Dwarf_Op *op, struct location *location)
{
    if (op && op->atom == DW_OP_fbreg) {
        *location = reader->frame_base;
        location->offset += (int64_t)op->number;
        return reader->has_frame_base;
    }
    return op && op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 &&
           locate_from_register(reader, op->atom - DW_OP_breg0, (int64_t)op->number, location);
}

static void read_frame_base(struct reader *reader, Dwarf_Die *function)
{
    const Dwarf_Op *op = only_operation(reader, function, DW_AT_frame_base);
    reader->frame_base = (struct location){REGISTER_CFA, 0};
    reader->has_frame_base =
        op && (op->atom == DW_OP_call_frame_cfa ||
               (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31 &&
                locate_from_register(reader, op->atom - DW_OP_reg0, 0, &reader->frame_base)));
}

/* For a variable whose place is not known. */
static bool may_be_stack_array(const struct reader *reader, Dwarf_Die *die)
{
    const Dwarf_Op *op = only_operation(reader, die, DW_AT_location);
    return !(op && op->atom == DW_OP_addr) && variable_may_be_array(die);
}

static struct local *add_local(struct reader *reader, Dwarf_Die *die)
{
    struct layout *layout = reader->layout;
    struct location location = {0};
    struct variable variable;
    if (!locate(reader, only_operation(reader, die, DW_AT_location), &location) ||
        !variable_read(die, &variable)) {
        layout->names_every_array &= !may_be_stack_array(reader, die);
        return NULL;
    }
    if (VECTOR_PUSH(&layout->locals,
                    (struct local){variable, location.base, location.offset, false}))
        return &layout->locals.items[layout->locals.count - 1];
    reader->has_failed = true;
    return NULL;
}

/* The line that this scope's own code has reached, or 0. */
static int line_reached(const struct reader *reader, Dwarf_Die *scope, unsigned depth)
{
    for (; depth < NESTING_MAX && (scope = die_child_at(scope, reader->site->pc)); depth++) {
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line);
        return (int)line;
    }
    int number = 0;
    dwarf_lineno(dwarf_getsrc_die(reader->site->unit, reader->site->pc), &number);
    return number;
}

/* libdw reads file number 0 as no file, but clang's DWARF 5 uses it for the unit's own file. */
static void read_statement(const struct reader *reader, Dwarf_Die *variable, int line,
                           struct statement *statement)
{
    Dwarf_Attribute attribute;
    const char *folder =
        dwarf_formstring(dwarf_attr(reader->site->unit, DW_AT_comp_dir, &attribute));
    const char *file = dwarf_decl_file(variable) ?: dwarf_diename(reader->site->unit);
    char *path = file ? path_absolute(folder, file) : NULL;
    statement_read(statement, reader->site, path, line);
    free(path);
}

/* An optimiser, or gcc's stack protector, lets a variable share its slot with temporaries until it
 * is first used, and debug information does not tell when that is. A variable that the calling
 * statement names is in use. */
static void read_variables(struct reader *reader, Dwarf_Die *scope, unsigned depth)
{
    struct statement statement;
    bool is_read = false;
    const struct die_members *members = die_members_of(scope);
    VECTOR_EACH (variable, &members->variables) {
        struct local *local = add_local(reader, variable);
        if (!local)
            continue;
        if (reader->shares_slots && !is_read)
            read_statement(reader, variable, line_reached(reader, scope, depth), &statement);
        is_read = true;
        local->is_live = !reader->shares_slots ||
                         (statement.is_proven && statement_names(&statement, local->variable.name));
    }
}

static void read_entered_scopes(struct reader *reader, Dwarf_Die *scope)
{
    for (unsigned depth = 0; scope && depth <= NESTING_MAX; depth++) {
        read_variables(reader, scope, depth);
        scope = die_child_at(scope, reader->site->pc);
    }
}

/* An optimiser merges equal calls from different blocks, so their variables are kept too. */
static void read_other_blocks(struct reader *reader, Dwarf_Die *function)
{
    const struct block_variables *variables = block_variables_of(function);
    VECTOR_EACH (variable, &variables->distinct) {
        if (variable->code.low <= reader->site->pc && reader->site->pc < variable->code.high)
            add_local(reader, &variable->die);
        else if (variable->may_be_array)
            reader->layout->names_every_array = false;
    }
}

static void layout_read(struct layout *layout, Dwfl_Module *module, Dwarf_Addr address)
{
    struct code_site site;
    if (!code_site_find(module, address, &site))
        return;
    Dwarf_Die *function = &site.function;
    struct reader reader = {
        .layout = layout,
        .site = &site,
        .shares_slots = site.is_optimised || site.has_stack_protector,
        .pushed_bytes = site.is_gcc ? 0 : clang_pushed_bytes(module, function, site.pc),
    };
    layout->is_fortran = site.is_fortran;
    read_frame_base(&reader, function);
    /* In an inlined function, a temporary may outlive the call. */
    layout->names_every_array =
        site.is_gcc && reader.has_frame_base && !die_function_at(function, site.pc);
    read_entered_scopes(&reader, function);
    if (site.is_optimised)
        read_other_blocks(&reader, function);
    if (reader.has_failed)
        layout->locals.count = 0;
    layout->names_every_array &= layout->locals.count > 0;
}

static void find_layout(Dwfl_Module *module, Dwarf_Addr address, void *result)
{
    if (!module)
        return;
    struct layout_key key;
    memset(&key, 0, sizeof key); /* it is hashed as bytes */
    key.module = module;
    key.address = address;
    struct known_layout *known;
    HASH_FIND(hh, known_layouts, &key, sizeof key, known);
    if (!known && (known = calloc(1, sizeof *known))) {
        known->key = key;
        layout_read(&known->layout, module, address);
        HASH_ADD(hh, known_layouts, key, sizeof key, known);
    }
    if (known)
        *(const struct layout **)result = &known->layout;
}

const struct layout *layout_at(const void *return_address)
{
    static const struct layout empty;
    const struct layout *layout = site_memo_find(return_address, &known_layouts);
    if (layout)
        return layout;
    layout = &empty;
    symbols_read_module((const char *)return_address - 1, find_layout, &layout);
    site_memo_add(return_address, &known_layouts, layout);
    return layout;
}
