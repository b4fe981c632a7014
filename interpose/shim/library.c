#include "interpose/shim/library.h"

#include "base/names.h"
#include "interpose/shim/exports.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

static int has_mpi_name(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = basename(object->dlpi_name);
    return text_starts_with(name, "libmpi") && !strstr(name, "mpiguard");
}

bool library_seems_loaded(void)
{
    return dl_iterate_phdr(has_mpi_name, NULL);
}

/* A handle that is never closed, so that the object outlasts the plugin that brought it in. */
static void *keep_loaded(const void *definition, const char **path)
{
    Dl_info where;
    if (!definition || !dladdr(definition, &where))
        return NULL;
    *path = where.dli_fname;
    return dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

void *library_find_next(const char *name)
{
    void *definition = exports_next_global(name);
    if (!definition) {
        const char *unused;
        definition = exports_next(name);
        keep_loaded(definition, &unused);
    }
    return definition;
}

void *library_symbol(const struct mpi_library *library, const char *name)
{
    return exports_real_dlsym()(library->handle, name);
}

static const char *abi_of(const struct mpi_library *library)
{
    if (strstr(basename(library->path), "libmpi_abi"))
        return "standard";
    if (library_symbol(library, "ompi_mpi_comm_world"))
        return "openmpi";
    return library_symbol(library, "MPIR_Dup_fn") ? "mpich" : NULL;
}

bool library_find(struct mpi_library *library)
{
    /* Tools and serial stubs of MPI define MPI_Init too, but have no reason to define this. */
    library->handle = keep_loaded(exports_next("PMPI_Initialized"), &library->path);
    library->abi = library->handle ? abi_of(library) : NULL;
    return library->path;
}
