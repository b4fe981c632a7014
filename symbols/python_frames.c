/* Python's API for frames needs the interpreter's lock. An extension that has released that lock
 * may hold one of its own, which the lock's next owner wants, so to take it could deadlock. But a
 * thread's frames stand still while it is in native code, and it can read them with no lock. The
 * functions of Python that are called here only read, too. */
#include "symbols/python_frames.h"

#include "base/hash_mix.h"
#include "base/hashing.h"
#include "base/macros.h"
#include "base/names.h"
#include "base/thread_block.h"
#include "symbols/place.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/types.h>

enum { NONE = -1, LINE_BITS = 11, NAME_BYTES_MAX = 256 };
/* Offsets that all versions share: in any object, and in a type. */
enum { OBJECT_TYPE = 8, TYPE_BASIC_SIZE = 32, TYPE_MEMBERS = 240 };

/* Offsets that differ, for 64-bit builds with the global lock. */
static const struct layout {
    const char *version;
    int thread_frame, indirect_frame; /* the second is followed from what the first points to */
    int frame_caller, frame_code, frame_instruction;
    int string_text;
    bool has_frame_objects; /* their instruction is an index, and not an address */
} layouts[] = {
    {"3.9.", 24, NONE, 24, 32, 104, 48, true}, {"3.10.", 24, NONE, 24, 32, 96, 48, true},
    {"3.11.", 56, 8, 48, 32, 56, 48, false},   {"3.12.", 56, 0, 8, 0, 56, 40, false},
    {"3.13.", 72, NONE, 8, 0, 56, 40, false},  {"3.14.", 72, NONE, 8, 0, 56, 40, false},
};

static const struct layout *layout;
static ssize_t code_file, code_name, code_first_line, code_instructions; /* offsets too */

static struct {
    const char *PyCode_Type, *PyType_Type, *PyUnicode_Type;
    const char *(*Py_GetVersion)(void);
    int (*Py_IsInitialized)(void);
    const char *(*PyGILState_GetThisThreadState)(void);
    int (*PyFrame_GetLineNumber)(const void *frame);
    int (*PyCode_Addr2Line)(const void *code, int offset);
    ssize_t (*PyUnicode_GetLength)(const void *text);
    uint32_t (*PyUnicode_ReadChar)(const void *text, ssize_t index);
} api;

static _Thread_local struct {
    struct known_line {
        uint64_t key;
        const void *frame;
    } slots[1 << LINE_BITS];
} * known_lines;

#define FIND(name) (*(void **)&api.name = dlsym(RTLD_DEFAULT, #name))
#define FIELD(type, object, offset) (*(type const *)((object) + (offset)))
#define POINTER(object, offset) FIELD(const char *, object, offset)

/* A code object's type says where its members are. 0 if it has none of this name. */
static ssize_t code_member(const char *name)
{
    const struct {
        const char *name;
        int type;
        ssize_t offset;
        int flags;
        const char *doc;
    } *member = (const void *)POINTER(api.PyCode_Type, TYPE_MEMBERS);
    for (; member && member->name; member++)
        if (strcmp(member->name, name) == 0)
            return member->offset;
    return 0;
}

bool python_frames_prepare(void)
{
    if (layout)
        return true;
    if (!FIND(PyCode_Type) || !FIND(PyType_Type) || !FIND(PyUnicode_Type) || !FIND(Py_GetVersion) ||
        !FIND(Py_IsInitialized) || !FIND(PyGILState_GetThisThreadState) ||
        !FIND(PyFrame_GetLineNumber) || !FIND(PyCode_Addr2Line) || !FIND(PyUnicode_GetLength) ||
        !FIND(PyUnicode_ReadChar)) {
        dlerror();
        return false;
    }
    /* Free-threaded and reference-tracing builds have another header. */
    if (POINTER(api.PyCode_Type, OBJECT_TYPE) != api.PyType_Type)
        return false;
    for (const struct layout *row = layouts; row < layouts + LENGTH_OF(layouts); row++) {
        if (!text_starts_with(api.Py_GetVersion(), row->version))
            continue;
        code_file = code_member("co_filename");
        code_name = code_member("co_name");
        code_first_line = code_member("co_firstlineno");
        code_instructions = FIELD(ssize_t, api.PyCode_Type, TYPE_BASIC_SIZE);
        layout = code_file && code_name && code_first_line ? row : NULL;
    }
    return layout;
}

const void *python_frame_at(const char *file, const char *function, int line)
{
    if (text_starts_with(file, "<frozen ") || strcmp(file, "<shim>") == 0 ||
        strcmp(file, "__init__") == 0)
        return NULL;
    return place_as_frame((struct place){file, function, line > 0 ? line : 0, 0});
}

char *python_encode_letter(char *end, uint32_t letter)
{
    bool is_byte = letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff);
    int more = is_byte ? 0 : 1 + (letter >= 0x800) + (letter >= 0x10000);
    *end++ = (char)(is_byte ? letter : 0xff80U >> more | letter >> 6 * more);
    while (more--)
        *end++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    return end;
}

static const char *encode(const void *string, char *text, size_t capacity)
{
    char *end = text;
    ssize_t length = api.PyUnicode_GetLength(string);
    for (ssize_t i = 0; i < length && end + 4 < text + capacity; i++)
        end = python_encode_letter(end, api.PyUnicode_ReadChar(string, i));
    *end = '\0';
    return text;
}

static NOINLINE const void *describe(const char *frame, const char *code)
{
    int line = layout->has_frame_objects
                   ? api.PyFrame_GetLineNumber(frame)
                   : api.PyCode_Addr2Line(code, (int)(POINTER(frame, layout->frame_instruction) -
                                                      code - code_instructions));
    char file[PATH_MAX], name[NAME_BYTES_MAX];
    return python_frame_at(encode(POINTER(code, code_file), file, sizeof file),
                           encode(POINTER(code, code_name), name, sizeof name), line);
}

static const void *virtual_frame_of(const char *frame)
{
    /* From 3.14 on, the low bits of a reference are flags. */
    const char *code = (const char *)(FIELD(uintptr_t, frame, layout->frame_code) & ~(uintptr_t)7);
    /* A frame's code may be None, or be on its way out with no reference left. */
    if (!code || POINTER(code, OBJECT_TYPE) != api.PyCode_Type || !FIELD(ssize_t, code, 0))
        return NULL;
    const char *file = POINTER(code, code_file);
    if (POINTER(file, OBJECT_TYPE) != api.PyUnicode_Type)
        return NULL;
    /* Other code may get this address once it is freed, so the key says what the code is too. */
    uint64_t key = hash_pair((uintptr_t)code, FIELD(uint32_t, frame, layout->frame_instruction));
    key = hash_pair(key ^ FIELD(uintptr_t, code, code_name), FIELD(int, code, code_first_line));
    key = XXH3_64bits_withSeed(file + layout->string_text, api.PyUnicode_GetLength(file), key);
    struct known_line *known = &known_lines->slots[hash_slot(key, LINE_BITS)];
    if (known->key != key)
        *known = (struct known_line){key, describe(frame, code)};
    return known->frame;
}

unsigned python_frames_read(const void *frames[PYTHON_DEPTH_MAX])
{
    const char *thread = api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    if (!thread || !THREAD_BLOCK(known_lines))
        return 0;
    const char *frame = POINTER(thread, layout->thread_frame);
    if (frame && layout->indirect_frame != NONE)
        frame = POINTER(frame, layout->indirect_frame);
    unsigned depth = 0;
    for (; frame && depth < PYTHON_DEPTH_MAX; frame = POINTER(frame, layout->frame_caller))
        depth += (frames[depth] = virtual_frame_of(frame)) != NULL;
    return depth;
}
