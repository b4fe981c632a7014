#include "interpose/shim/exports.h"

#include "base/arch/arch.h"
#include "base/names.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>

dlsym_function *exports_real_dlsym(void)
{
    static _Atomic(dlsym_function *) real;
    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", ARCH_OLDEST_LIBC);
    return real;
}

bool exports_is_mpi_name(const char *name)
{
    enum { LOWER = 'a' - 'A' };
    name += (name[0] | LOWER) == 'p';
    /* Our own names begin with "mpiguard". */
    return (name[0] | LOWER) == 'm' && (name[1] | LOWER) == 'p' && (name[2] | LOWER) == 'i' &&
           name[3] != 'g';
}

void *exports_find(const char *name)
{
    static struct elf_object shim;
    static _Atomic bool is_read; /* first in a constructor, before there are threads */
    if (!is_read)
        is_read = elf_object_at(&shim, (const void *)exports_find);
    return elf_object_symbol(&shim, name);
}

void *exports_next_global(const char *name)
{
    /* Volatile, lest the call become a jump: RTLD_NEXT starts from the return address. */
    void *volatile definition = exports_real_dlsym()(RTLD_NEXT, name);
    return definition;
}

struct library_search {
    const char *name;
    void *definition;
};

/* Tools and serial stubs of MPI define MPI_Init too, but have no reason to define these. */
static bool is_part_of_mpi(const struct elf_object *object)
{
    return elf_object_symbol(object, "PMPI_Initialized") ||
           elf_object_symbol(object, "pmpi_initialized_") ||
           elf_object_symbol(object, "pmpi_initialized_f08_");
}

/* As MPI_Name, MPIX_Name, or in Fortran mpix_name. Many of the program's own begin with mpi_. */
static bool is_named_as_function(const char *name)
{
    name += name[0] == 'P' || name[0] == 'p';
    const char *rest = text_starts_with(name, "MPI_") ? name + strlen("MPI_") : "";
    return text_starts_with(name, "MPIX_") || text_starts_with(name, "mpix_") ||
           (isupper(rest[0]) && islower(rest[1]));
}

atomic_bool exports_lack_used_function;

void exports_note_use(const char *name, const void *user)
{
    struct elf_object object;
    if (exports_is_mpi_name(name) && is_named_as_function(name) && !exports_find(name) &&
        !(elf_object_at(&object, user) && is_part_of_mpi(&object)))
        exports_lack_used_function = true;
}

static int find_in_mpi(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    struct elf_object object;
    return elf_object_read(&object, loaded) &&
           !elf_object_holds(&object, (const void *)exports_find) && is_part_of_mpi(&object) &&
           (search->definition = elf_object_symbol(&object, search->name));
}

void *exports_next(const char *name)
{
    struct library_search search = {name, exports_next_global(name)};
    /* Python loads its extensions, and so their MPI, outside the global scope. */
    if (!search.definition && exports_is_mpi_name(name))
        dl_iterate_phdr(find_in_mpi, &search);
    return search.definition;
}

void *exports_in_place_of(const char *name, void *definition)
{
    if (!definition)
        return NULL;
    if (exports_next(name) == definition)
        return exports_find(name);
    /* A caller that goes past a profiling tool still can, by the function's other name. */
    char other_name[128];
    snprintf(other_name, sizeof other_name, "%c%s", name[0] == 'M' ? 'P' : 'p', name);
    void *ours = exports_find(other_name);
    return ours && exports_next(other_name) == definition ? ours : definition;
}
