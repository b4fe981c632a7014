/* The back end itself stays in the program's namespace, where exceptions, debuggers and profilers
 * can unwind through it. Its imports are all weak, and are bound here before anything uses them. */
#include "interpose/isolation/isolation.h"

#include "base/elf_object.h"
#include "base/macros.h"
#include "base/names.h"
#include "interpose/isolation/libraries.h"
#include "state/valgrind/definedness.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* The beginnings of the names that act on the whole process, and so stay with the program's libc:
 * its loader, environment, threads, signals, exit, and the mappings that MPI watches. */
static const char *const program_names[] = {
    "dlopen",         "dlclose",      "dlsym",          "dlvsym",   "dladdr",   "dlinfo",
    "dlerror",        "getenv",       "setenv",         "unsetenv", "environ",  "__environ",
    "exec",           "posix_spawn",  "fork",           "__cxa_",   "on_exit",  "__register_atfork",
    "exit",           "_exit",        "_Exit",          "mmap",     "munmap",   "mremap",
    "pthread_create", "pthread_join", "pthread_detach", "madvise",  "mprotect", "sigaction",
};

static char failure[PATH_MAX];

struct binding {
    struct elf_object backend, libc;
    bool shares_libc;
    void *libraries;
};

static __typeof__(dl_iterate_phdr) *volatile iterate_objects;

/* glibc takes the namespace from the return address, so this must not end in a jump. */
static int iterate_program_objects(int (*visit)(struct dl_phdr_info *, size_t, void *),
                                   void *context)
{
    volatile int result = iterate_objects(visit, context);
    return result;
}

static bool stays_with_program(const struct binding *binding, const char *name)
{
    if (binding->shares_libc)
        return elf_object_symbol(&binding->libc, name) || strncmp(name, "__", 2) == 0;
    for (size_t i = 0; i < LENGTH_OF(program_names); i++)
        if (text_starts_with(name, program_names[i]))
            return true;
    return false;
}

static void bind_import(const struct elf_import *import, void *context)
{
    struct binding *binding = context;
    const char *name = import->name;
    void *target = elf_import_target(import);
    if (strncasecmp(name, "mpi", 3) == 0 || strncasecmp(name, "ompi", 4) == 0) {
        /* Python loads MPI outside the global scope. What the library lacks stays NULL. */
        if (!target)
            elf_import_bind(&binding->backend, import, elf_find_symbol(name));
    } else if (!target || !stays_with_program(binding, name)) {
        void *definition = dlsym(binding->libraries, name);
        if (definition)
            elf_import_bind(&binding->backend, import, definition);
        else if (!target && (name[0] != '_' || name[1] == 'U')) /* not a compiler's optional hook */
            snprintf(failure, sizeof failure, "none of its libraries defines %s", name);
    }
}

static void *open_libraries(const struct binding *binding)
{
    char folder[PATH_MAX], path[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", binding->backend.path);
    snprintf(path, sizeof path, "%s/private/libraries.so", dirname(folder));
    if (binding->shares_libc) /* The sanitizers refuse RTLD_DEEPBIND. */
        return dlopen(path, IS_SANITIZED ? RTLD_NOW : RTLD_NOW | RTLD_DEEPBIND);
    /* Only the program's own build of libc is sure to fit the loader. */
    void *libc = dlmopen(LM_ID_NEWLM, binding->libc.path, RTLD_NOW);
    Lmid_t namespace;
    return libc && dlinfo(libc, RTLD_DI_LMID, &namespace) == 0
               ? dlmopen(namespace, path, RTLD_NOW | RTLD_DEEPBIND)
               : NULL;
}

__attribute__((constructor(101))) static void isolate(void)
{
    /* Memcheck does not recognise a second libc, and a sanitizer that checks the back end itself
     * must see its calls. Both bring a heap that an overrun cannot corrupt. */
    struct binding binding = {.shares_libc = IS_SANITIZED || memcheck_is_running()};
    elf_object_at(&binding.backend, (const void *)isolate);
    elf_object_at(&binding.libc, gnu_get_libc_version());
    iterate_objects = dl_iterate_phdr;
    binding.libraries = open_libraries(&binding);
    libraries_connect_function *connect =
        binding.libraries ? dlsym(binding.libraries, LIBRARIES_CONNECT_SYMBOL) : NULL;
    if (!connect) {
        snprintf(failure, sizeof failure, "%s", dlerror());
        return;
    }
    connect(&(struct program_libc){iterate_program_objects, pthread_key_create, pthread_getspecific,
                                   pthread_setspecific, madvise, binding.shares_libc});
    elf_object_unprotect(&binding.backend);
    elf_object_visit_imports(&binding.backend, bind_import, &binding);
    elf_object_protect(&binding.backend);
    dlerror(); /* Our failed look-ups are not for the program to find. */
}

const char *isolation_failure(void)
{
    return *failure ? failure : NULL;
}
