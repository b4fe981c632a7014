#include "tests/fuzz/fuzz.h"

#include "base/files.h"
#include "base/options.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz((const char *)bytes, size);
    return 0;
}

bool fuzz_by_name(const struct named_parser *parsers, size_t count, const char *bytes, size_t size)
{
    for (const struct named_parser *parser = parsers; parser < parsers + count; parser++) {
        size_t length = strlen(parser->name);
        if (size <= length || memcmp(bytes, parser->name, length) != 0 || bytes[length] != '\n')
            continue;
        size -= length + 1;
        char *text = exit_if_null(calloc(size + 1, 1));
        bool is_understood = parser->parse(memcpy(text, bytes + length + 1, size), size);
        free(text);
        return is_understood;
    }
    return false;
}

static char *scratch_folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char path[PATH_MAX];
    if (!scratch_folder) {
        scratch_folder = mkdtemp(text_format("%s/fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
        assert(scratch_folder);
        atexit(remove_scratch_folder);
    }
    snprintf(path, sizeof path, "%s/%s", scratch_folder, name);
    return path;
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    unlink(path); /* a new inode, since source.c would take the old one for unchanged */
    if (!file_write(path, O_CREAT | O_EXCL, bytes, size))
        abort();
    return path;
}

void *copy_of(const void *bytes, size_t size)
{
    return memcpy(exit_if_null(malloc(size)), bytes, size);
}

/* These stand in for symbols.c, which would open any object that an input names. */
json_t *symbols_at(struct place place)
{
    return json_pack("[{so so sI}]", "object", json_text(place.path), "function",
                     json_text(place.function ?: ""), "line", (json_int_t)(int)place.offset);
}

json_t *symbols_tail_calls(struct place place, const char *call)
{
    (void)place, (void)call;
    return json_array();
}

const char *symbols_linker_name(struct place place)
{
    (void)place;
    return NULL;
}

void symbols_read_module(const void *address, module_reader *read, void *context)
{
    (void)address;
    read(NULL, 0, context);
}

void symbols_prepare_thread(void)
{
}

bool symbols_are_out_of_memory(void)
{
    return false;
}
