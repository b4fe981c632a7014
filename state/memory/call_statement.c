/* What the statement at a return address tells: how many arguments a Fortran call has, and for what
 * type a block was allocated. */
#include "state/memory/call_source.h"

#include "base/names.h"
#include "report/frames.h"
#include "state/memory/sites.h"
#include "symbols/call_site.h"
#include "symbols/site_memo.h"
#include "symbols/source.h"
#include "symbols/symbols.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

/* A program may allocate through a wrapper or two. */
enum { ALLOCATION_FRAMES = 3 };

struct reading {
    struct code_site site;
    struct statement statement;
    bool is_described;
    Dwarf_Addr return_address; /* in the object's file */
    const char *path;
    int line;
    void (*read)(struct reading *);

    const struct source_type *type;
    const char *function, *symbol;
    struct fortran_call *call;
};

static void find_site(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    struct reading *reading = context;
    reading->is_described = module && code_site_find(module, address, &reading->site);
    reading->return_address = address + 1;
}

static void read_statement(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct reading *reading = context;
    statement_read(&reading->statement, &reading->site, reading->path, reading->line);
    if (reading->statement.is_proven)
        reading->read(reading);
}

static void read_at(const void *return_address, struct reading *reading)
{
    const char *code = (const char *)return_address - 1;
    symbols_read_module(code, find_site, reading);
    if (!reading->is_described)
        return;
    json_t *frames = symbols_at(place_of_frame(return_address));
    reading->path = json_get_text(json_array_get(frames, 0), "path");
    reading->line = (int)json_get_integer(json_array_get(frames, 0), "line");
    symbols_read_module(code, read_statement, reading);
    json_decref(frames);
}

/* How far the preprocessor may have changed a statement. */
enum macros { MACROS_NONE, MACROS_OF_COMMAND, MACROS_OF_HEADERS, MACROS_IN_STATEMENT };

static enum macros macros_of_directive(const char *text, const struct statement *statement)
{
    text += strspn(text, " \t");
    if (text_starts_with(text, "include") && !strstr(text, "mpif.h"))
        return MACROS_OF_HEADERS;
    char name[64];
    return sscanf(text, "define %63[A-Za-z0-9_]", name) == 1 && statement_names(statement, name)
               ? MACROS_IN_STATEMENT
               : MACROS_OF_COMMAND;
}

static enum macros macros_of(const struct reading *reading)
{
    const struct source_file *file = source_open(reading->path);
    enum macros macros =
        text_matches(reading->path, "*.F|*.F[0-9O]*|*.fpp") ? MACROS_OF_COMMAND : MACROS_NONE;
    const char *text;
    for (long line = 1; (text = source_line(file, line)); line++) {
        enum macros found =
            *text == '#' ? macros_of_directive(text + 1, &reading->statement) : MACROS_NONE;
        macros = MAX(macros, found);
    }
    return macros;
}

/* A macro may stand for several arguments. */
static bool may_be_macro(struct reading *reading, const char *argument)
{
    return !isdigit((unsigned char)*argument) && !text_starts_with(argument, "mpi_") &&
           !expression_pointee(&reading->site, reading->line, argument);
}

static void count_arguments(struct reading *reading)
{
    char *arguments[STATEMENT_ARGUMENTS_MAX];
    /* After a tail call, the statement is the one that called the program's own routine. */
    Dwarf_Addr target = call_site_target(reading->site.module, reading->return_address);
    const char *callee = target ? call_target_name(reading->site.module, target) : NULL;
    if (!reading->site.is_fortran || !callee || strcmp(callee, reading->symbol) != 0)
        return;
    enum macros macros = macros_of(reading);
    if (macros == MACROS_IN_STATEMENT)
        return;
    reading->call->may_use_macros = macros == MACROS_OF_HEADERS;
    bool is_named = statement_names(&reading->statement, reading->function);
    bool has_list = strchr(reading->statement.text, '(');
    unsigned count = statement_split(&reading->statement, reading->function, arguments);
    if (!count) {
        reading->call->argument_count = is_named && !has_list ? 0 : ARGUMENTS_UNKNOWN;
        return;
    }
    count -= count == 1 && !*arguments[0];
    bool has_doubt = false;
    for (unsigned i = 0; i < count; i++)
        has_doubt = has_doubt || may_be_macro(reading, arguments[i]);
    if (has_doubt && macros == MACROS_OF_HEADERS)
        return;
    reading->call->argument_count = count;
    reading->call->may_use_macros |= has_doubt && macros == MACROS_OF_COMMAND;
    snprintf(reading->call->last_argument, sizeof reading->call->last_argument, "%s",
             arguments[count - !!count]);
}

struct fortran_call fortran_call_at(const void *return_address, const char *function,
                                    const char *symbol)
{
    struct fortran_call call = {.argument_count = ARGUMENTS_UNKNOWN};
    struct reading reading = {
        .read = count_arguments, .function = function, .symbol = symbol, .call = &call};
    read_at(return_address, &reading);
    call.is_from_other_language = reading.is_described && !reading.site.is_fortran;
    return call;
}

static bool allocates(const char *value)
{
    size_t length = strcspn(value, "=;");
    return memmem(value, length, "alloc", strlen("alloc")) ||
           text_starts_with(value + strspn(value, " \t\n"), "new ");
}

/* What the left side of an assignment points to. */
static const struct source_type *assigned_type(struct reading *reading, const char *equals)
{
    const char *text = reading->statement.text, *end = equals;
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > text && (isalnum((unsigned char)start[-1]) || strchr("_.->[]", start[-1])))
        start--;
    char *target = strndup(start, end - start);
    const struct source_type *type =
        target && *target ? expression_pointee(&reading->site, reading->line, target) : NULL;
    free(target);
    return type && !type->is_pointer ? type : NULL;
}

/* All the allocations in the statement must agree. */
static void find_allocated_type(struct reading *reading)
{
    const char *equals = reading->site.is_fortran ? "" : reading->statement.text;
    for (; (equals = strchr(equals, '=')); equals++) {
        if (!allocates(equals + 1))
            continue;
        const struct source_type *type = assigned_type(reading, equals);
        bool is_agreed = type && (!reading->type || reading->type == type);
        reading->type = is_agreed ? type : NULL;
        if (!is_agreed)
            return;
    }
}

const struct source_type *allocated_type(heap_site site)
{
    static const struct source_type unknown;
    const struct stack *stack = site_stack(site);
    for (unsigned depth = 0; stack && depth < stack->depth && depth < ALLOCATION_FRAMES; depth++) {
        const struct source_type *type = site_memo_find(stack->frames[depth], &unknown);
        if (!type) {
            /* Our debug information, and libc's, take a tenth of a second to read. */
            struct reading reading = {.read = find_allocated_type};
            if (frame_is_the_programs(stack->frames[depth]))
                read_at(stack->frames[depth], &reading);
            site_memo_add(stack->frames[depth], &unknown, type = reading.type ?: &unknown);
        }
        if (type != &unknown)
            return type;
    }
    return NULL;
}
