/* The shim defines every MPI name, whatever the library has. So the loader gives a weak reference
 * a function that is not there, and a plugin's calls a library other than its own; and under
 * RTLD_DEEPBIND it passes us by. Each such import is corrected before its object's code runs. */
#include "base/macros.h"
#include "interpose/isolation/libraries.h"
#include "interpose/shim/exports.h"
#include "interpose/shim/scope.h"
#include "interpose/threads/link.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct rebinding {
    struct elf_object object;
    bool is_deeply_bound;
    struct scope scope; /* read at its first use */
};

/* The objects that the process started with come first, and are never unloaded. */
static size_t initial_count;

// NOLINTBEGIN(bugprone-reserved-identifier)

/* Nearly every object imports this and has it bound at once, so its slot shows whether the
 * object's imports reach us. */
EXPORTED void __cxa_finalize(void *object)
{
    static void (*_Atomic next)(void *);
    if (!next)
        next = exports_next_global("__cxa_finalize");
    next(object);
}

static void note_deep_binding(const struct elf_import *import, void *context)
{
    struct rebinding *rebinding = context;
    if (!import->is_call && import->is_weak && strcmp(import->name, "__cxa_finalize") == 0)
        rebinding->is_deeply_bound = elf_import_target(import) == exports_next_global(import->name);
}

static void *find_locally(struct rebinding *rebinding, const char *name)
{
    if (!rebinding->scope.objects)
        rebinding->scope = scope_of(&rebinding->object);
    return scope_find(rebinding->scope, name);
}

/* Whether the shim is the only definition of this MPI name in the global scope. */
static bool reaches_us_only(const char *name)
{
    return exports_is_mpi_name(name) && exports_find(name) &&
           exports_real_dlsym()(RTLD_DEFAULT, name) == exports_find(name) &&
           !exports_next_global(name);
}

static void rebind_initial(const struct elf_import *import, void *context)
{
    exports_note_use(import->name, import->slot);
    if (import->is_weak && reaches_us_only(import->name))
        elf_import_bind(context, import, NULL);
}

static void rebind_late(const struct elf_import *import, void *context)
{
    struct rebinding *rebinding = context;
    const char *name = import->name;
    exports_note_use(name, import->slot);
    bool is_local_first = rebinding->is_deeply_bound && exports_find(name);
    if (!is_local_first && !reaches_us_only(name))
        return;
    void *local = find_locally(rebinding, name);
    if (local)
        elf_import_bind(&rebinding->object, import, exports_in_place_of(name, local));
    else if (import->is_weak && reaches_us_only(name))
        elf_import_bind(&rebinding->object, import, NULL);
}

static int rebind_initial_object(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_object object;
    if (elf_object_read(&object, loaded))
        elf_object_visit_imports(&object, rebind_initial, &object);
    initial_count++;
    return 0;
}

__attribute__((constructor)) static void rebind_initial_objects(void)
{
    if (initial_count)
        return;
    exports_find("");
    dl_iterate_phdr(rebind_initial_object, NULL);
    thread_link.initial_objects = initial_count;
    dlerror(); /* Our failed look-ups are not for the program to find. */
}

static void rebind_late_object(const void *code)
{
    struct rebinding rebinding = {0};
    if (elf_object_at(&rebinding.object, code) <= initial_count)
        return;
    elf_object_visit_imports(&rebinding.object, note_deep_binding, &rebinding);
    /* A back end's own libraries are meant to pass us by. */
    if (!rebinding.is_deeply_bound || !find_locally(&rebinding, LIBRARIES_CONNECT_SYMBOL)) {
        elf_object_visit_imports(&rebinding.object, rebind_late, &rebinding);
        const struct thread_client *client = thread_link.client;
        if (client)
            client->bind_late_object(&rebinding.object);
    }
    scope_release(rebinding.scope);
    dlerror();
}

/* The start-up code of every object calls this if it exists, after the loader has bound the object
 * and before its constructors run. It is meant for gprof, whose programs define their own. */
EXPORTED void __gmon_start__(void)
{
    int saved_errno = errno;
    rebind_initial_objects();
    rebind_late_object(__builtin_return_address(0));
    errno = saved_errno;
}

// NOLINTEND(bugprone-reserved-identifier)
