/* Learns the element types of NumPy arrays, from mpi4py's requests for their memory. */
#include "interpose/allocator/link.h"

#include "base/elf_object.h"
#include "base/names.h"
#include "state/memory/numpy_arrays.h"

#include <dlfcn.h>
#include <fnmatch.h>

/* The starts of structs that extensions are compiled against, and that therefore do not change. */
struct python_object {
    intptr_t references;
    const struct python_type *type;
};

struct python_type {
    struct python_object object;
    intptr_t size;
    const char *name;
};

struct python_view {
    char *data;
    struct python_object *object;
    intptr_t bytes, item_size;
};

struct numpy_dtype {
    struct python_object object;
    const struct python_type *scalar_type;
    char kind;
};

struct numpy_ndarray {
    struct python_object object;
    char *data;
    int dimension_count;
    intptr_t *dimensions, *strides;
    struct python_object *base;
    const struct numpy_dtype *dtype;
};

static int (*get_buffer)(struct python_object *, struct python_view *, int flags);
static void (*release_buffer)(struct python_view *);

static char kind_of(const struct python_object *object)
{
    const char *name = object->type->name;
    if (!text_starts_with(name, "numpy."))
        return 0;
    name += strlen("numpy.");
    if (strcmp(name, "ndarray") == 0)
        return ((const struct numpy_ndarray *)object)->dtype->kind;
    return text_starts_with(name, "float")     ? 'f'
           : text_starts_with(name, "complex") ? 'c'
           : text_starts_with(name, "int")     ? 'i'
           : text_starts_with(name, "uint")    ? 'u'
                                               : 0;
}

static int hook_get_buffer(struct python_object *object, struct python_view *view, int flags)
{
    int result = get_buffer(object, view, flags);
    if (result == 0)
        numpy_arrays_add((struct numpy_array){view, (uintptr_t)view->data,
                                              (uintptr_t)view->data + view->bytes, view->item_size,
                                              kind_of(object)});
    return result;
}

static void hook_release_buffer(struct python_view *view)
{
    numpy_arrays_remove(view);
    release_buffer(view);
}

static void redirect(const struct elf_import *import, void *object)
{
    if (strcmp(import->name, "PyObject_GetBuffer") == 0)
        elf_import_bind(object, import, (const void *)hook_get_buffer);
    else if (strcmp(import->name, "PyBuffer_Release") == 0)
        elf_import_bind(object, import, (const void *)hook_release_buffer);
}

static int find_mpi4py(struct dl_phdr_info *loaded, size_t size, void *object)
{
    (void)size;
    /* Python without its global lock, such as 3.13t, has another header on each object. */
    return fnmatch("*/mpi4py/MPI.*cpython-3*[0-9]-*.so", loaded->dlpi_name, 0) == 0 &&
           fnmatch("*cpython-3[0-9][0-9]t*", loaded->dlpi_name, 0) != 0 &&
           elf_object_read(object, loaded);
}

void numpy_connect(void)
{
    struct elf_object object;
    if (dl_iterate_phdr(find_mpi4py, &object) &&
        (get_buffer = dlsym(RTLD_DEFAULT, "PyObject_GetBuffer")) &&
        (release_buffer = dlsym(RTLD_DEFAULT, "PyBuffer_Release")))
        elf_object_visit_imports(&object, redirect, &object);
}
