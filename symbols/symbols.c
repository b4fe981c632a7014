#include "symbols/symbols.h"

#include "base/files.h"
#include "base/hashing.h"
#include "base/large_stack.h"
#include "base/names.h"
#include "symbols/debug_info.h"
#include "symbols/die_index.h"
#include "symbols/fortran_lines.h"
#include "symbols/source.h"
#include "symbols/source_match.h"
#include "symbols/statement_lines.h"
#include "symbols/symbol_table.h"
#include "symbols/tail_calls.h"

#include <dwarf.h>
#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

enum { INLINE_DEPTH_MAX = 32 };

/* In libiberty, which conda has without its headers. */
enum { DMGL_ANSI = 1 << 1 };
char *cplus_demangle_v3(const char *mangled, int options);

/* The functions around an address, outermost first. */
struct scopes {
    Dwarf_Die dies[INLINE_DEPTH_MAX];
    int count;
};

struct position {
    const char *file;
    int line;
};

static pthread_mutex_t symbols_mutex = PTHREAD_MUTEX_INITIALIZER;
static json_t *known_places;

static const char *die_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word die_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* A C++ name without its parameters, or gfortran's module procedure as module::name; or NULL. */
static char *demangle(const char *symbol)
{
    if (text_starts_with(symbol, "_Z"))
        return cplus_demangle_v3(symbol, DMGL_ANSI);
    const char *marker = text_starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    char *name;
    if (!marker || asprintf(&name, "%.*s::%s", (int)(marker - symbol - 2), symbol + 2,
                            marker + strlen("_MOD_")) < 0)
        return NULL;
    return name;
}

static void frame_set_function(json_t *frame, const char *source_name, const char *linker_name)
{
    /* Without the suffixes of clones and versions, which differ from build to build. */
    char *symbol = linker_name ? strndup(linker_name, strcspn(linker_name + 1, ".@") + 1) : NULL;
    char *demangled = symbol ? demangle(symbol) : NULL;
    const char *plain = source_name ? source_name : symbol;
    const char *function = demangled ? demangled : plain;
    json_set_text(frame, "function", function);
    if (symbol && strcmp(symbol, function) != 0)
        json_set_text(frame, "symbol", symbol);
    free(demangled);
    free(symbol);
}

static void frame_set_position(json_t *frame, const char *folder, struct position position)
{
    if (!position.file || position.line <= 0)
        return;
    json_set_text(frame, "file", path_name(position.file));
    json_object_set_new(frame, "line", json_integer(position.line));
    /* Python calls code without a file "<string>". */
    bool is_anchored = *position.file == '/' || (folder ? *folder == '/' : *position.file != '<');
    char *path = is_anchored ? path_absolute(folder, position.file) : NULL;
    json_set_text(frame, "path", path ? path : position.file);
    free(path);
}

/* Stands for the statement in a baseline, wherever it moves and however it is spaced. */
static json_t *text_hash(const struct source_file *file, struct line_range range)
{
    uint64_t hash = 0;
    for (long line = range.first; line <= range.last; line++)
        for (const char *letter = source_line(file, line) ?: ""; *letter; letter++)
            if (!strchr(" \t\r", *letter))
                hash = hash * 131 + (unsigned char)*letter;
    return json_sprintf("%08" PRIx32, (uint32_t)hash_number(hash, 0));
}

static void frame_set_source(json_t *frame, bool is_fortran)
{
    long line = (long)json_get_integer(frame, "line");
    const char *path = json_get_text(frame, "path");
    const struct source_file *file = line ? source_open(path) : NULL;
    if (!source_line(file, line))
        return;
    json_object_set_new(frame, "source", json_text(source_line(file, line)));
    struct line_range range = statement_lines(file, line, is_fortran);
    json_object_set_new(frame, "text_hash", text_hash(file, range));
    if (range.first != range.last)
        json_object_set_new(frame, "statement",
                            json_pack("{sI so}", "line", (json_int_t)range.first, "source",
                                      source_lines(path, range.first, range.last)));
}

static struct position position_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    struct position position = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &position.line) == 0)
        position.file = dwarf_linesrc(line, NULL, NULL);
    return position;
}

static struct position position_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    struct position position = {.line = (int)die_number(inlined, DW_AT_call_line)};
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        position.file = dwarf_filesrc(files, die_number(inlined, DW_AT_call_file), NULL, NULL);
    return position;
}

static void scopes_of_unit(Dwarf_Die *unit, Dwarf_Addr address, struct scopes *scopes)
{
    uint8_t type;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    for (Dwarf_Die *scope = is_split ? &split : unit;
         scopes->count < INLINE_DEPTH_MAX && (scope = die_function_at(scope, address));)
        scopes->dies[scopes->count++] = *scope;
}

static json_t *machine_frames(Dwfl_Module *module, struct place place)
{
    Dwarf_Addr address = place.offset - 1; /* inside the call */
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? die_unit_at(module, address, &bias) : NULL;
    struct scopes scopes = {.count = 0};
    struct position position = {0};
    if (unit) {
        scopes_of_unit(unit, address - bias, &scopes);
        position = position_at(unit, address - bias);
    }
    const char *outer_name = module ? symbol_name_at(module, address) : NULL;

    char *object_path = *place.path ? path_absolute(NULL, place.path) : NULL;
    json_t *frames = json_array();
    for (int i = scopes.count ? scopes.count - 1 : 0; i >= 0; i--) {
        Dwarf_Die *die = scopes.count ? &scopes.dies[i] : NULL;
        const char *linker_name = die ? die_text(die, DW_AT_linkage_name) : NULL;
        if (die && dwarf_hasattr_integrate(die, DW_AT_main_subprogram))
            linker_name = FORTRAN_PROGRAM_SYMBOL; /* also where it is inlined into main */
        json_t *frame = json_object();
        frame_set_function(frame, die ? die_text(die, DW_AT_name) : NULL,
                           linker_name || i ? linker_name : outer_name);
        frame_set_position(frame, unit ? die_text(unit, DW_AT_comp_dir) : NULL, position);
        const char *path = json_get_text(frame, "path");
        bool has_source = source_match(module, unit, path, position.line) != SOURCE_DIFFERS;
        if (die && fortran_line_is_suspect(unit, die, position.line)) {
            const char *callee = i + 1 < scopes.count ? die_text(die + 1, DW_AT_name) : NULL;
            struct fortran_call call = {
                module, bias, unit, die, place.offset, callee, has_source ? path : ""};
            json_object_set_new(frame, "line",
                                json_integer(fortran_line_recover(&call, position.line)));
        }
        if (has_source)
            frame_set_source(frame, unit && debug_info_is_fortran(unit));
        json_set_text(frame, "object", path_name(place.path));
        json_set_text(frame, "object_path", object_path);
        json_object_set_new(frame, "offset", json_sprintf("0x%" PRIx64, place.offset - 1));
        json_array_append_new(frames, frame);
        if (i)
            position = position_of_call(unit, die);
    }
    free(object_path);
    return frames;
}

static json_t *script_frames(struct place place)
{
    json_t *frame = json_object();
    json_set_text(frame, "function", place.function);
    frame_set_position(frame, NULL, (struct position){place.path, (int)place.offset});
    pthread_mutex_lock(&symbols_mutex);
    frame_set_source(frame, false);
    pthread_mutex_unlock(&symbols_mutex);
    json_set_text(frame, "object", "python");
    return json_pack("[o]", frame);
}

void symbols_prepare_thread(void)
{
    /* A libc that was loaded late has character tables only in the thread that loaded it. */
    uselocale(LC_GLOBAL_LOCALE);
    /* The loader allocates a library's thread-local variables at their first use. */
    dwarf_errno();
    elf_errno();
}

struct reading {
    struct place place;
    module_reader *read;
    void *context;
    bool needs_only_symbols;
};

static void open_and_read(void *context)
{
    const struct reading *reading = context;
    Dwfl_Module *module = debug_info_open(reading->place);
    if (module && !reading->needs_only_symbols)
        debug_info_load(module);
    reading->read(module, reading->place.offset - 1, reading->context);
}

static void read_place(struct reading reading)
{
    symbols_prepare_thread();
    pthread_mutex_lock(&symbols_mutex);
    bool had_given_up = debug_info_has_given_up();
    large_stack_run(STACK_FOR_LIBDW, open_and_read, &reading);
    if (debug_info_has_given_up() && !had_given_up) /* so that the reader ends, without a module */
        large_stack_run(STACK_FOR_LIBDW, open_and_read, &reading);
    pthread_mutex_unlock(&symbols_mutex);
}

void symbols_read_module(const void *address, module_reader *read, void *context)
{
    read_place((struct reading){place_of_frame((const char *)address + 1), read, context, false});
}

static struct json_hash key_of(struct place place)
{
    return json_hash(hash_text(hash_number(place.build, place.offset), place.path));
}

static void read_frames(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)address;
    const struct place *place = context;
    if (!known_places)
        known_places = json_object();
    json_object_set_new(known_places, key_of(*place).text, machine_frames(module, *place));
}

static json_t *known_frames(struct place place)
{
    pthread_mutex_lock(&symbols_mutex);
    json_t *frames = json_deep_copy(json_object_get(known_places, key_of(place).text));
    pthread_mutex_unlock(&symbols_mutex);
    return frames;
}

json_t *symbols_at(struct place place)
{
    if (place.function)
        return script_frames(place);
    json_t *frames = known_frames(place);
    if (frames)
        return frames;
    read_place((struct reading){place, read_frames, &place, false});
    return known_frames(place);
}

struct tail_reading {
    struct place place;
    const char *call;
    json_t *frames;
};

static void read_tail_calls(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    struct tail_reading *reading = context;
    if (!module)
        return;
    struct tail_calls jumps = tail_calls_from(module, address + 1, reading->call);
    while (jumps.count) {
        reading->place.offset = jumps.returns[--jumps.count];
        json_t *frames = machine_frames(module, reading->place);
        json_array_extend(reading->frames, frames);
        json_decref(frames);
    }
}

json_t *symbols_tail_calls(struct place place, const char *call)
{
    struct tail_reading reading = {place, call, json_array()};
    if (!place.function)
        read_place((struct reading){place, read_tail_calls, &reading, false});
    return reading.frames;
}

static void read_linker_name(Dwfl_Module *module, Dwarf_Addr address, void *name)
{
    *(const char **)name = module ? symbol_name_at(module, address) : NULL;
}

const char *symbols_linker_name(struct place place)
{
    const char *name;
    read_place((struct reading){place, read_linker_name, &name, .needs_only_symbols = true});
    return name;
}

bool symbols_function_name(const void *return_address, char *name, size_t size)
{
    json_t *frames = symbols_at(place_of_frame(return_address));
    snprintf(name, size, "%s", json_get_text(json_array_get(frames, 0), "function"));
    json_decref(frames);
    return *name;
}

bool symbols_are_out_of_memory(void)
{
    return debug_info_has_given_up();
}
