#include "state/memory/call_source.h"

#include "base/hash_mix.h"
#include "base/hashing.h"
#include "base/names.h"
#include "state/bindings.h"
#include "state/memory/thread_cache.h"
#include "symbols/site_memo.h"
#include "symbols/symbols.h"

struct known_pointee {
    struct pointee_key {
        Dwfl_Module *module;
        Dwarf_Addr address;
        const struct parameter *parameter;
    } key;
    struct pointee pointee;
    UT_hash_handle hh;
};

static const struct pointee unknown;
static struct known_pointee *known_pointees; /* guarded by libdw's lock */

/* What the steps of a look-up share. */
struct pointee_query {
    struct pointee_key key;
    struct known_pointee *known;
    struct code_site site;
    bool is_described;
    const struct call *call;
    const struct buffer *buffer;
    const char *path;
    int line;
};

/* The buffer's argument and its type, from the calling statement. */
static void read_argument(struct pointee_query *query)
{
    const struct call *call = query->call;
    struct pointee *pointee = &query->known->pointee;
    const struct code_site *site = &query->site;
    struct statement statement;
    char *arguments[STATEMENT_ARGUMENTS_MAX];
    statement_read(&statement, site, query->path, query->line);
    if (*statement.text && (pointee->statement = malloc(sizeof statement)))
        *pointee->statement = statement;
    unsigned count = statement_split(&statement, call->function->name, arguments);
    const struct parameter *first = call->function->parameters,
                           *type = call_parameter(call, &query->buffer->type_handle);
    /* Fortran has one more, for the error code. Any other number means a macro or a template. */
    if (count - call->function->parameter_count > site->is_fortran)
        return;
    pointee->expression = strdup(arguments[query->key.parameter - first]);
    if (site->is_optimised && type)
        pointee->only_for_datatype = strdup(arguments[type - first]);
    const char *text = pointee->expression;
    if (!text || (site->is_optimised && !pointee->only_for_datatype))
        return;
    if (text_starts_with(text, "(char*)") || text_starts_with(text, "(void*)"))
        pointee->cast_from = expression_pointee(&query->site, query->line, strchr(text, ')') + 1);
    else
        pointee->type = expression_pointee(&query->site, query->line, text);
}

static void find_known(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    struct pointee_query *query = context;
    query->key.module = module;
    query->key.address = address;
    HASH_FIND(hh, known_pointees, &query->key, sizeof query->key, query->known);
    query->is_described = !query->known && module && code_site_find(module, address, &query->site);
}

static void add_known(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct pointee_query *query = context;
    if (query->is_described)
        read_argument(query);
    query->known->key = query->key;
    HASH_ADD(hh, known_pointees, key, sizeof query->key, query->known);
}

/* Two threads may both look up one argument. Either answer will do. */
static const struct pointee *read_pointee(const struct call *call, const struct buffer *buffer,
                                          const struct parameter *parameter,
                                          const void *return_address)
{
    const char *code = (const char *)return_address - 1;
    struct pointee_query query = {.key.parameter = parameter, .call = call, .buffer = buffer};
    symbols_read_module(code, find_known, &query);
    if (query.known || !(query.known = calloc(1, sizeof *query.known)))
        return query.known ? &query.known->pointee : &unknown;
    json_t *frames = query.is_described ? symbols_at(place_of_frame(return_address)) : NULL;
    query.path = json_get_text(json_array_get(frames, 0), "path");
    query.line = (int)json_get_integer(json_array_get(frames, 0), "line");
    symbols_read_module(code, add_known, &query);
    json_decref(frames);
    return &query.known->pointee;
}

static COLD const struct pointee *look_up(const struct call *call, const struct buffer *buffer,
                                          const void *return_address)
{
    const struct parameter *parameter = call_parameter(call, &buffer->address);
    const struct pointee *pointee =
        parameter ? site_memo_find(return_address, parameter) : &unknown;
    if (!pointee) {
        pointee = read_pointee(call, buffer, parameter, return_address);
        site_memo_add(return_address, parameter, pointee);
    }
    return pointee;
}

static const void *return_address_in_program(struct call *call)
{
    if (!bindings_contain(call->return_address))
        return call->return_address;
    const struct stack *stack = call_stack(call);
    for (unsigned depth = 0; depth < stack->depth; depth++)
        if (!bindings_contain(stack->frames[depth]))
            return stack->frames[depth];
    return call->return_address;
}

const struct pointee *pointee_of(struct call *call, const struct buffer *buffer)
{
    const void *return_address = return_address_in_program(call);
    /* One indirect call may lead to several functions. */
    uintptr_t argument = (uintptr_t)call->function << 12 ^ ((uintptr_t)buffer - (uintptr_t)call);
    uint64_t key = (uintptr_t)return_address ^ argument << 16;
    struct recent_pointee *recent = &thread_cache_get()->pointees[hash_slot(key, POINTEE_BITS)];
    if (recent->return_address != return_address || recent->argument != argument)
        *recent = (struct recent_pointee){return_address, argument,
                                          look_up(call, buffer, return_address)};
    return recent->pointee;
}
