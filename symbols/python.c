/* python_frames.c reads the frames of the interpreters that it knows. Those of any other come from
 * Python's API, and only for calls from mpi4py, which takes the interpreter's lock anyway. */
#include "symbols/python.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "base/names.h"
#include "symbols/python_frames.h"
#include "symbols/stack_record.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>

enum { KNOWN_LINES_MAX = 1 << 14 };

struct python_binding python_binding;
bool python_is_present;
static bool is_layout_known;

/* These are all there from Python 3.9 on. */
static struct {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    void *(*PyThreadState_GetFrame)(void *thread);
    void *(*PyFrame_GetBack)(void *frame);
    void *(*PyFrame_GetCode)(void *frame);
    int (*PyFrame_GetLineNumber)(void *frame);
    void *(*PyObject_GetAttrString)(void *object, const char *name);
    void *(*PyUnicode_EncodeFSDefault)(void *text);
    const char *(*PyBytes_AsString)(void *bytes);
    void (*PyErr_Fetch)(void **type, void **value, void **traceback);
    void (*PyErr_Restore)(void *type, void *value, void *traceback);
    void (*Py_IncRef)(void *object);
    void (*Py_DecRef)(void *object);
    /* From 3.10 on. */
    int (*PyGC_Disable)(void);
    int (*PyGC_Enable)(void);
} api;

/* The frame for a line of a code object. It holds a reference to that object, so that no other can
 * get its address. */
struct known_line {
    uint64_t key;
    const void *frame; /* NULL for the import machinery */
    UT_hash_handle hh;
};

static struct known_line *known_lines;
static struct lock known_lines_lock; /* not every Python has a global lock */

#define FIND(name) (*(void **)&api.name = dlsym(RTLD_DEFAULT, #name))

static int find_binding(struct dl_phdr_info *object, size_t size, void *result)
{
    (void)size;
    if (fnmatch("*/mpi4py/MPI.*so", object->dlpi_name, 0) != 0)
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            *(struct python_binding *)result =
                (struct python_binding){object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    return 1;
}

/* A program without Python is spared the failing dlsym, which would allocate in its heap. */
static int find_python(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, ".cpython-") || strstr(object->dlpi_name, ".abi3.so") ||
           strstr(object->dlpi_name, "/libpython");
}

void python_prepare(void)
{
    is_layout_known = (dl_iterate_phdr(find_python, NULL) ||
                       text_starts_with(program_invocation_short_name, "python")) &&
                      python_frames_prepare();
    python_is_present = is_layout_known || python_binding.size;
    struct python_binding binding = {0};
    if (python_binding.size || !dl_iterate_phdr(find_binding, &binding))
        return;
    if (FIND(Py_IsInitialized) && FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Ensure) &&
        FIND(PyGILState_Release) && FIND(PyThreadState_GetFrame) && FIND(PyFrame_GetBack) &&
        FIND(PyFrame_GetCode) && FIND(PyFrame_GetLineNumber) && FIND(PyObject_GetAttrString) &&
        FIND(PyUnicode_EncodeFSDefault) && FIND(PyBytes_AsString) && FIND(PyErr_Fetch) &&
        FIND(PyErr_Restore) && FIND(Py_IncRef) && FIND(Py_DecRef))
        python_binding = binding;
    python_is_present |= python_binding.size != 0;
    if (!FIND(PyGC_Enable) || !FIND(PyGC_Disable))
        dlerror();
}

/* A new bytes object, or NULL. */
static void *attribute_bytes(void *code, const char *name)
{
    void *text = api.PyObject_GetAttrString(code, name);
    void *bytes = text ? api.PyUnicode_EncodeFSDefault(text) : NULL;
    api.Py_DecRef(text);
    return bytes;
}

static const void *describe_line(void *code, int line)
{
    void *file = attribute_bytes(code, "co_filename");
    void *name = file ? attribute_bytes(code, "co_name") : NULL;
    const void *frame =
        name ? python_frame_at(api.PyBytes_AsString(file), api.PyBytes_AsString(name), line) : NULL;
    api.Py_DecRef(name);
    api.Py_DecRef(file);
    return frame;
}

static const void *frame_of_line(void *code, int line)
{
    uint64_t key = hash_number((uintptr_t)code, line);
    struct known_line *known;
    lock_acquire(&known_lines_lock);
    HASH_FIND(hh, known_lines, &key, sizeof key, known);
    bool has_room = HASH_COUNT(known_lines) < KNOWN_LINES_MAX;
    lock_release(&known_lines_lock);
    if (known)
        return known->frame;
    const void *frame = describe_line(code, line);
    if (has_room && (known = malloc(sizeof *known))) {
        *known = (struct known_line){.key = key, .frame = frame};
        api.Py_IncRef(code);
        lock_acquire(&known_lines_lock);
        HASH_ADD(hh, known_lines, key, sizeof key, known);
        lock_release(&known_lines_lock);
    }
    return frame;
}

static unsigned collect_frames(void *thread, const void **frames)
{
    unsigned depth = 0;
    void *frame = api.PyThreadState_GetFrame(thread);
    while (frame && depth < PYTHON_DEPTH_MAX) {
        void *code = api.PyFrame_GetCode(frame);
        frames[depth] = frame_of_line(code, api.PyFrame_GetLineNumber(frame));
        depth += frames[depth] != NULL;
        api.Py_DecRef(code);
        void *caller = api.PyFrame_GetBack(frame);
        api.Py_DecRef(frame);
        frame = caller;
    }
    api.Py_DecRef(frame);
    return depth;
}

static unsigned read_by_api(const void **frames)
{
    void *thread = api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    if (!thread)
        return 0;
    int lock_state = api.PyGILState_Ensure();
    /* A collection could run finalizers, and so MPI calls, in the middle of this one. */
    bool was_collecting = api.PyGC_Disable && api.PyGC_Disable();
    void *error[3];
    api.PyErr_Fetch(&error[0], &error[1], &error[2]);
    unsigned depth = collect_frames(thread, frames);
    api.PyErr_Restore(error[0], error[1], error[2]);
    if (was_collecting)
        api.PyGC_Enable();
    api.PyGILState_Release(lock_state);
    return depth;
}

const struct stack *python_stack(const void *return_address)
{
    const void *frames[PYTHON_DEPTH_MAX + 1];
    unsigned depth = is_layout_known ? python_frames_read(frames) : read_by_api(frames);
    frames[depth] = return_address;
    return depth ? stack_intern(frames, depth + 1) : NULL;
}

const struct stack *python_add_script(const struct stack *native)
{
    const void *frames[PYTHON_DEPTH_MAX];
    unsigned depth = is_layout_known ? python_frames_read(frames) : 0;
    return depth ? stack_with_script(native, stack_intern(frames, depth)) : native;
}
