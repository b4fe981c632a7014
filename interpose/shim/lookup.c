/* dlsym finds an MPI function only if it would without us, and what it finds is checked, even when
 * it is asked of the library's own handle. */
#include "interpose/allocator/extensions.h"
#include "interpose/shim/exports.h"
#include "interpose/shim/scope.h"

#include <dlfcn.h>

dlsym_function *lookup_choose(void *handle, const char *name, const void *caller);

static void *find_in_callers_scope(const char *name, const void *caller)
{
    struct elf_object object;
    if (!elf_object_at(&object, caller))
        return NULL;
    struct scope scope = scope_of(&object);
    void *definition = scope_find(scope, name);
    scope_release(scope);
    return definition;
}

/* A look-up that is known to fail, so that dlerror has a message. */
static void *find_nothing(void *handle, const char *name)
{
    (void)handle;
    return exports_next_global(name);
}

static void *find_mpi_function(void *handle, const char *name)
{
    void *found = exports_real_dlsym()(handle, name);
    if (!found)
        return NULL;
    if (found == exports_find(name)) {
        found = exports_next_global(name);
        if (!found && handle == RTLD_DEFAULT)
            found = find_in_callers_scope(name, __builtin_return_address(0));
        if (!found)
            return find_nothing(handle, name);
    }
    found = exports_in_place_of(name, found);
    dlerror();
    return found;
}

static bool comes_before_us(const void *code)
{
    struct elf_object unused;
    return elf_object_at(&unused, code) < elf_object_at(&unused, (const void *)lookup_choose);
}

/* Our dlsym, in entries.S, jumps to the function that this returns. The real one then sees the
 * caller's own return address, on which RTLD_NEXT and RTLD_DEFAULT depend. */
__attribute__((used)) dlsym_function *lookup_choose(void *handle, const char *name,
                                                    const void *caller)
{
    extensions_check_lookup(name);
    exports_note_use(name, caller);
    if (!exports_is_mpi_name(name) || !exports_find(name))
        return exports_real_dlsym();
    if (handle != RTLD_NEXT)
        return find_mpi_function;
    return comes_before_us(caller) && !exports_next_global(name) ? find_nothing
                                                                 : exports_real_dlsym();
}
