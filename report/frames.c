#include "report/frames.h"

#include "base/files.h"
#include "base/hashing.h"
#include "base/names.h"
#include "symbols/stack_record.h"
#include "symbols/symbols.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define MPI_OBJECTS                                                                                \
    "libmpi.so*|libmpi_@(mpifh|usempi|cxx|abi|gnu)*|libmpich@(.so|fort|cxx)*|"                     \
    "libmpi@(fort|cxx)*|libopen-@(pal|rte).so*|libmca_common_*|mca_*.so"
#define START_UP_OBJECTS "libc.so*|libpthread.so*|ld-linux*"
#define INTERPRETER_OBJECTS "python|python[0-9]*|libpython[0-9]*"
#define MAIN_FUNCTIONS "main|" FORTRAN_PROGRAM_SYMBOL "|__libc_start_main*"
#define CXX_BINDINGS "MPI::*|PMPI::*" /* which are inlined from headers */

static bool has(const json_t *frame, const char *key, const char *patterns)
{
    const char *text = json_get_text(frame, key);
    return *text && text_matches(text, patterns);
}

static void drop_source(json_t *frame)
{
    json_object_del(frame, "source");
    json_object_del(frame, "statement");
}

static bool is_own_object(const char *path)
{
    if (fnmatch("libmpiguard*.so*", path_name(path), 0) == 0)
        return true;
    /* The back ends are the only libraries that lie right in a folder of our name, below lib. */
    const char *folder = strstr(path, "/mpiguard/");
    for (const char *later = folder; later; later = strstr(later + 1, "/mpiguard/"))
        folder = later;
    return folder && fnmatch("/mpiguard/*.so", folder, FNM_PATHNAME) == 0 &&
           memmem(path, folder - path, "/lib", strlen("/lib"));
}

bool frame_is_of_package(const json_t *frame)
{
    return has(frame, "path", "*/@(site-packages|dist-packages|_deps)/*");
}

bool frame_is_of_mpi4py(const json_t *frame)
{
    return text_starts_with(json_get_text(frame, "object"), "MPI.cpython-");
}

uint64_t frame_hash_line(uint64_t hash, const json_t *frame)
{
    json_int_t line = json_get_integer(frame, "line");
    return line ? hash_number(hash_text(hash, json_get_text(frame, "file")), line)
                : hash_text(hash_text(hash, json_get_text(frame, "object")),
                            json_get_text(frame, "offset"));
}

enum owner { OWNER_PROGRAM, OWNER_START_UP, OWNER_MPI, OWNER_CHECKER };

static enum owner owner_of(const char *path)
{
    if (is_own_object(path))
        return OWNER_CHECKER;
    if (text_matches(path_name(path), MPI_OBJECTS))
        return OWNER_MPI;
    return text_matches(path_name(path), START_UP_OBJECTS) ? OWNER_START_UP : OWNER_PROGRAM;
}

bool frame_is_the_programs(const void *frame)
{
    return owner_of(place_of_frame(frame).path) == OWNER_PROGRAM;
}

/* Returns how many there are. The frames that start the process or the thread are left out before
 * anything is asked about them: libc's debug information takes longer to uncompress than all else
 * that a finding needs. */
static unsigned choose_shown(const struct place *places, unsigned count, bool with_mpi,
                             struct place *shown)
{
    unsigned chosen = 0, kept = 0;
    enum owner owner = OWNER_PROGRAM;
    for (unsigned i = 0; i < count; i++) {
        if (!i || strcmp(places[i].path, places[i - 1].path) != 0)
            owner = owner_of(places[i].path);
        if (owner == OWNER_CHECKER || (owner == OWNER_MPI && !with_mpi))
            continue;
        shown[chosen++] = places[i];
        if (owner != OWNER_START_UP)
            kept = chosen;
        else if (text_matches(symbols_linker_name(places[i]), MAIN_FUNCTIONS))
            break;
    }
    return kept;
}

static json_t *collect(const struct place *all_places, unsigned count, bool with_mpi)
{
    json_t *frames = json_array();
    bool has_main = false;
    struct place places[STACK_MAX_FRAMES];
    count = choose_shown(all_places, count, with_mpi, places);
    for (unsigned i = 0; i < count && !has_main; i++) {
        json_t *found = symbols_at(places[i]);
        JSON_EACH (frame, found) {
            if (has_main || (!json_array_size(frames) && has(frame, "function", CXX_BINDINGS)))
                continue;
            if (json_array_size(frames))
                drop_source(frame);
            json_array_append(frames, frame);
            has_main = !places[i].function && (has(frame, "function", MAIN_FUNCTIONS) ||
                                               has(frame, "symbol", MAIN_FUNCTIONS));
        }
        json_decref(found);
    }
    return frames;
}

/* A script's frames follow the interpreter's, which are marked so that readers can pass them over.
 * They stay in the stack, since fingerprints and suppressions may name them. */
static void add_script(json_t *frames, const struct place *places, unsigned count)
{
    size_t at = json_array_size(frames);
    JSON_EACH (frame, frames) {
        if (has(frame, "object", INTERPRETER_OBJECTS)) {
            json_object_set_new(frame, "interpreter", json_true());
            at = frame_index + 1;
        }
    }
    bool has_source = false;
    for (unsigned i = 0; i < count; i++) {
        json_t *found = symbols_at(places[i]), *frame = json_array_get(found, 0);
        if (has_source || frame_is_of_package(frame))
            drop_source(frame);
        else
            has_source = true;
        json_array_insert(frames, at + i, frame);
        json_decref(found);
    }
}

static json_t *frames_of_places(const struct place *places, unsigned count)
{
    unsigned native = count;
    while (native && places[native - 1].function)
        native--;
    native = native ? native : count;
    json_t *frames = collect(places, native, false);
    if (!json_array_size(frames)) { /* one of the library's own threads */
        json_decref(frames);
        frames = collect(places, native, true);
    }
    if (native < count)
        add_script(frames, places + native, count - native);
    return frames;
}

json_t *frames_of_stack(const struct stack *stack)
{
    struct place places[STACK_MAX_FRAMES];
    unsigned count = 0;
    for (const void *frame; stack_frame(stack, count, &frame);)
        places[count++] = place_of_frame(frame);
    return count ? frames_of_places(places, count) : json_array();
}

uint64_t frames_outline(const struct stack *stack, unsigned depth)
{
    uint64_t hash = 0;
    const char *object = "";
    const void *frame;
    for (unsigned index = 0; stack_frame(stack, index, &frame); index++) {
        struct place place = place_of_frame(frame);
        if (depth || place.function)
            hash = hash_number(hash, (uintptr_t)frame);
        else if (strcmp(place.path, object) != 0)
            hash = hash_text(hash, place.path);
        depth -= depth && owner_of(place.path) == OWNER_PROGRAM;
        object = place.path;
    }
    return hash;
}

json_t *frames_of_call(const struct stack *stack, const char *call)
{
    json_t *frames = frames_of_stack(stack), *first = json_array_get(frames, 0);
    uint64_t address = strtoull(json_get_text(first, "offset"), NULL, 0);
    for (unsigned i = 0; address && i < stack->depth; i++) {
        struct place place = place_of_frame(stack->frames[i]);
        if (place.offset - 1 != address)
            continue;
        json_t *skipped = symbols_tail_calls(place, call);
        JSON_EACH (frame, skipped) {
            if (frame_index)
                drop_source(frame);
            json_append_to(first, "tail_calls", json_incref(frame));
        }
        json_decref(skipped);
        break;
    }
    return frames;
}

/* A place that names an MPI call is shown as that call, at the line that made it. */
static json_t *frames_of_any_place(const json_t *place)
{
    char *path = json_get_bytes(place, "path");
    uint64_t offset = json_get_integer(place, "offset");
    uint32_t build = json_get_integer(place, "build");
    json_t *frames =
        path && offset ? symbols_at((struct place){path, NULL, offset, build}) : json_pack("[{}]");
    free(path);
    JSON_EACH (frame, frames)
        drop_source(frame);
    const char *call = json_get_text(place, "call");
    json_int_t times = json_get_integer(place, "times");
    if (*call) {
        while (json_array_remove(frames, 1) == 0)
            ;
        json_object_del(json_array_get(frames, 0), "symbol");
        json_object_set_new(json_array_get(frames, 0), "function",
                            json_sprintf(times > 1 ? "%s (%lld times)" : "%s", call, times));
    }
    return frames;
}

/* "places" become a stack like any other; of "all_places" no frame is hidden. */
static void resolve_places(json_t *holder)
{
    JSON_EACH (place, json_object_get(holder, "all_places")) {
        json_t *frames = frames_of_any_place(place);
        JSON_EACH (frame, frames)
            json_append_to(holder, "stack", json_incref(frame));
        json_decref(frames);
    }
    json_object_del(holder, "all_places");
    const json_t *raw = json_object_get(holder, "places");
    if (!raw)
        return;
    struct place places[STACK_MAX_FRAMES];
    unsigned count = 0;
    JSON_EACH (place, raw) {
        char *path = count < STACK_MAX_FRAMES ? json_get_bytes(place, "path") : NULL;
        if (path)
            places[count++] =
                (struct place){path, json_string_value(json_object_get(place, "function")),
                               json_get_integer(place, "offset"), json_get_integer(place, "build")};
    }
    json_object_set_new(holder, "stack", frames_of_places(places, count));
    while (count)
        free((char *)places[--count].path);
    json_object_del(holder, "places");
}

void finding_resolve_places(json_t *finding)
{
    resolve_places(finding);
    JSON_EACH (related, json_object_get(finding, "related"))
        resolve_places(related);
}
