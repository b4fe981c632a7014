#include "state/memory/frames.h"

#include "base/arch/processor.h"
#include "base/files.h"
#include "base/hashing.h"
#include "state/memory/call_source.h"
#include "state/memory/local_set.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"
#include "symbols/site_memo.h"
#include "symbols/symbols.h"

#include <dwarf.h>
#include <sys/param.h>

enum { NESTING_MAX = 64 };

/* Where an enum local_origin is, at one call. */
struct origin {
    bool is_known;
    enum frame_register base;
    int64_t offset;
};

/* A variable that is not in use for certain may be in its slot, or something else may. */
struct scope {
    const struct local_set *set;
    bool is_all_in_use;
    char *statement; /* else those that it names are; may be NULL */
};

struct call_locals {
    Dwarf_Addr pc;
    struct origin origins[ORIGIN_COUNT];
    VECTOR(struct scope) scopes; /* from the outside in */
};

struct known_layout {
    struct layout_key {
        Dwfl_Module *module;
        Dwarf_Addr address;
    } key;
    struct layout layout;
    struct call_locals locals;
    UT_hash_handle hh;
};

struct reader {
    struct layout *layout;
    struct call_locals *locals;
    const struct code_site *site;
    bool shares_slots;
};

static struct known_layout *known_layouts;

static void read_origins(struct origin origins[ORIGIN_COUNT], struct code_site *site)
{
    int64_t pushed = site->is_gcc ? 0 : clang_pushed_bytes(site->module, &site->function, site->pc);
    origins[ORIGIN_SP] = (struct origin){pushed >= 0, REGISTER_SP, pushed};
    origins[ORIGIN_FP] = (struct origin){true, REGISTER_FP, 0};
    const Dwarf_Op *op = location_only_operation(&site->function, DW_AT_frame_base, site->pc);
    if (op && op->atom == DW_OP_call_frame_cfa)
        origins[ORIGIN_FRAME_BASE] = (struct origin){true, REGISTER_CFA, 0};
    else if (op && op->atom == DW_OP_reg0 + DWARF_SP)
        origins[ORIGIN_FRAME_BASE] = origins[ORIGIN_SP];
    else if (op && op->atom == DW_OP_reg0 + DWARF_FP)
        origins[ORIGIN_FRAME_BASE] = origins[ORIGIN_FP];
}

static void add_scope(struct reader *reader, struct scope scope)
{
    const struct local_set *set = scope.set;
    if (reader->layout->names_every_array)
        reader->layout->names_every_array = local_set_places_every_array(set, reader->site->pc);
    if (set->locals.count > 0)
        debug_info_require(VECTOR_PUSH(&reader->locals->scopes, scope));
    if (set->unreadable.count > 0) {
        scope.set = local_set_of_unreadable(set, reader->site->pc);
        debug_info_require(VECTOR_PUSH(&reader->locals->scopes, scope));
    }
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
static void read_variables(struct reader *reader, Dwarf_Die *die, unsigned depth)
{
    struct scope scope = {local_set_of_scope(die), .is_all_in_use = !reader->shares_slots};
    if (reader->shares_slots && (scope.set->locals.count > 0 || scope.set->unreadable.count > 0)) {
        Dwarf_Die *variable = scope.set->locals.count > 0 ? &scope.set->locals.items[0].die
                                                          : &scope.set->unreadable.items[0];
        struct statement statement;
        read_statement(reader, variable, line_reached(reader, die, depth), &statement);
        scope.statement = statement.is_proven ? strdup(statement.text) : NULL;
        debug_info_require(scope.statement || !statement.is_proven);
    }
    add_scope(reader, scope);
} // NOLINT(clang-analyzer-unix.Malloc): the layout keeps the statement

static void read_entered_scopes(struct reader *reader, Dwarf_Die *scope)
{
    for (unsigned depth = 0; scope && depth <= NESTING_MAX; depth++) {
        read_variables(reader, scope, depth);
        scope = die_child_at(scope, reader->site->pc);
    }
}

static bool is_placed_at(const struct local *local, Dwarf_Addr pc)
{
    return local->code.low <= pc && pc < local->code.high;
}

static bool has_placed_local(const struct call_locals *locals)
{
    VECTOR_EACH (scope, &locals->scopes)
        VECTOR_EACH (local, &scope->set->locals)
            if (is_placed_at(local, locals->pc))
                return true;
    return false;
}

static void layout_read(struct layout *layout, struct call_locals *locals, Dwfl_Module *module,
                        Dwarf_Addr address)
{
    struct code_site site;
    if (!code_site_find(module, address, &site))
        return;
    Dwarf_Die *function = &site.function;
    struct reader reader = {layout, locals, &site,
                            .shares_slots = site.is_optimised || site.has_stack_protector};
    locals->pc = site.pc;
    read_origins(locals->origins, &site);
    layout->is_fortran = site.is_fortran;
    /* In an inlined function, a temporary may outlive the call. */
    layout->names_every_array = site.is_gcc && locals->origins[ORIGIN_FRAME_BASE].is_known &&
                                !die_function_at(function, site.pc);
    read_entered_scopes(&reader, function);
    /* An optimiser merges equal calls from different blocks, so their variables are kept too. */
    if (site.is_optimised)
        add_scope(&reader, (struct scope){.set = local_set_of_blocks(function)});
    layout->locals = locals->scopes.count > 0 ? locals : NULL;
    layout->names_every_array = layout->names_every_array && has_placed_local(locals);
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
        layout_read(&known->layout, &known->locals, module, address);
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

struct found_local {
    const struct scope *scope;
    const struct local *local;
    struct interval bytes;
};

typedef void local_visitor(const struct frame *frame, struct found_local found, void *context);

/* Visits the variables that have any of these bytes, a scope at a time. */
static ALWAYS_INLINE void visit_locals(const struct frame *frame, struct interval bytes,
                                       local_visitor *visit, void *context)
{
    const struct call_locals *locals = frame->layout->locals;
    if (!locals)
        return;
    VECTOR_EACH (scope, &locals->scopes) {
        for (enum local_origin index = 0; index < ORIGIN_COUNT; index++) {
            const struct origin *origin = &locals->origins[index];
            if (!origin->is_known)
                continue;
            uintptr_t zero = frame->registers[origin->base] + origin->offset - LOCAL_OFFSET_BIAS;
            INTERVALS_EACH (node, &scope->set->by_origin[index], bytes.low - zero,
                            bytes.high - zero) {
                const struct local *local = CONTAINER_OF(node, struct local, offsets);
                struct interval own = {zero + node->low, zero + node->high};
                if (is_placed_at(local, locals->pc))
                    visit(frame, (struct found_local){scope, local, own}, context);
            }
        }
    }
}

static void keep_any(const struct frame *frame, struct found_local found, void *kept)
{
    (void)frame;
    *(struct found_local *)kept = found;
}

bool frame_has_local_at(const struct frame *frame, uintptr_t address)
{
    struct found_local found = {0};
    visit_locals(frame, (struct interval){address, address + 1}, keep_any, &found);
    return found.local;
}

static bool is_in_use(const struct frame *frame, struct found_local found)
{
    if (!found.scope->statement)
        return found.scope->is_all_in_use;
    struct statement statement;
    statement.is_fortran = frame->layout->is_fortran;
    memcpy(statement.text, found.scope->statement, strlen(found.scope->statement) + 1);
    return statement_names(&statement, found.local->variable.name);
}

static void keep_first_in_use(const struct frame *frame, struct found_local found, void *context)
{
    struct found_local *kept = context;
    if ((!kept->local || (found.scope == kept->scope && found.local < kept->local)) &&
        is_in_use(frame, found))
        *kept = found;
}

struct sharers {
    struct found_local first;
    struct interval bytes;
    bool are_alike;
};

static void add_sharer(const struct frame *frame, struct found_local found, void *context)
{
    (void)frame;
    struct sharers *sharers = context;
    sharers->are_alike &= found.bytes.low == sharers->first.bytes.low &&
                          found.local->variable.type == sharers->first.local->variable.type;
    sharers->bytes.low = MIN(found.bytes.low, sharers->bytes.low);
    sharers->bytes.high = MAX(found.bytes.high, sharers->bytes.high);
}

bool frame_find_local(const struct frame *frame, uintptr_t address, struct variable *variable,
                      struct interval *bytes)
{
    struct found_local first = {0};
    visit_locals(frame, (struct interval){address, address + 1}, keep_first_in_use, &first);
    if (!first.local)
        return false;
    struct sharers sharers = {first, first.bytes, .are_alike = true};
    visit_locals(frame, first.bytes, add_sharer, &sharers);
    *variable = first.local->variable;
    if (!sharers.are_alike)
        variable->type = NULL;
    *bytes = sharers.bytes;
    return true;
}
