#include "state/valgrind/memcheck_stack.h"

#include "base/files.h"
#include "base/names.h"

#include <dlfcn.h>
#include <link.h>

/* The starts of the names of shared objects. */
static const char *const replacements[] = {"vgpreload_", "libmpiguard.so", NULL};
static const char *const system_objects[] = {"libc.so",      "ld-linux",       "libm.so",
                                             "libdl.so",     "libpthread.so",  "libgcc_s.so",
                                             "libstdc++.so", "libgfortran.so", NULL};
static const char *const mpi_objects[] = {
    "libmpi.so",   "libmpi_",     "libmpich",      "libmpifort", "libmpicxx",
    "libopen-pal", "libopen-rte", "libmca_common", "mca_",       NULL};
static const char *const support_objects[] = {
    "libpmi", "libucp",        "libucs",     "libuct",    "libucm",   "libfabric",
    "libpsm", "libinfinipath", "libibverbs", "librdmacm", "libhwloc", NULL};

static const struct link_map *object_at(uintptr_t address)
{
    Dl_info info;
    void *object;
    return dladdr1((void *)address, &info, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

enum code code_at(uintptr_t address)
{
    const struct link_map *object = object_at(address);
    if (!object)
        return CODE_UNLOADED;
    if (!object->l_prev)
        return CODE_EXECUTABLE;
    if (object == object_at((uintptr_t)code_at))
        return CODE_CHECKER;
    const char *name = path_name(object->l_name);
    return text_starts_with_any(name, replacements)      ? CODE_REPLACEMENT
           : text_starts_with_any(name, system_objects)  ? CODE_SYSTEM
           : text_starts_with_any(name, mpi_objects)     ? CODE_MPI
           : text_starts_with_any(name, support_objects) ? CODE_MPI_SUPPORT
                                                         : CODE_OTHER_LIBRARY;
}

static bool is_whole_thread(const struct section *section)
{
    const char *outermost = section->depth ? section->descriptions[section->depth - 1] : "";
    return text_starts_with(outermost, "start_thread ") || text_starts_with(outermost, "clone");
}

/* The owner is the first caller that is the executable or MPI. If a back end comes before that, the
 * library that it called is the program's callback if MPI called the back end, and else one of our
 * own dependencies. A thread that runs nothing but libc does asynchronous I/O for MPI. */
enum owner memcheck_stack_owner(const struct section *section)
{
    bool passed_library = false, passed_support = false, passed_checker = false;
    for (unsigned i = 0; i < section->depth; i++) {
        switch (code_at(section->frames[i])) {
        case CODE_EXECUTABLE:
            return passed_checker ? OWNER_CHECKER : OWNER_PROGRAM;
        case CODE_MPI:
            return passed_checker ? OWNER_PROGRAM : OWNER_MPI;
        case CODE_CHECKER:
            if (!passed_library)
                return passed_support ? OWNER_MPI : OWNER_CHECKER;
            passed_checker = true;
            break;
        case CODE_OTHER_LIBRARY:
            if (passed_checker)
                return OWNER_CHECKER;
            passed_library = true;
            break;
        case CODE_MPI_SUPPORT:
        case CODE_UNLOADED:
            passed_support = true;
            break;
        default:
            break;
        }
    }
    if (passed_checker)
        return OWNER_CHECKER;
    return passed_support || (!passed_library && is_whole_thread(section)) ? OWNER_MPI
                                                                           : OWNER_PROGRAM;
}

unsigned memcheck_stack_start(const struct section *section)
{
    for (unsigned i = 0; i < section->depth; i++) {
        enum code code = code_at(section->frames[i]);
        if (code != CODE_SYSTEM && code != CODE_REPLACEMENT && code != CODE_CHECKER)
            return i;
    }
    return 0;
}

const struct stack *memcheck_stack_between(const struct section *section, unsigned first,
                                           unsigned end)
{
    const void *frames[STACK_MAX_DEPTH];
    unsigned depth = 0;
    for (unsigned i = first; i < end && depth < STACK_MAX_DEPTH; i++)
        if (code_at(section->frames[i]) != CODE_UNLOADED)
            frames[depth++] = (const void *)(section->frames[i] + 1); /* as a return address */
    return depth ? stack_intern(frames, depth) : NULL;
}

const struct stack *memcheck_stack(const struct section *section)
{
    return memcheck_stack_between(section, memcheck_stack_start(section), section->depth);
}

unsigned memcheck_stack_mpi_end(const struct section *section)
{
    unsigned end = memcheck_stack_start(section);
    while (end < section->depth && code_at(section->frames[end]) != CODE_CHECKER &&
           code_at(section->frames[end]) != CODE_EXECUTABLE)
        end++;
    return end;
}
