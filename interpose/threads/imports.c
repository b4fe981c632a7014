#include "interpose/threads/imports.h"

#include "base/names.h"
#include "interpose/threads/hooks.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>

#define LEFT_ALONE                                                                                 \
    "libmpi@(|ch|_abi).so*|libopen-@(pal|rte)*|libmca_common_*|mca_*.so|libpmi*|libuc[cmpst][._]*" \
    "|"                                                                                            \
    "libfabric*|libpsm*|libibverbs*|libhwloc*|libgfortran*|libifcore*|libgcc_s*|ld-linux*|"        \
    "libunwind*|libdw*|libelf*"

atomic_bool imports_have_foreign_singles;

static const struct thread_link *shim;

/* The loader's lock on its list of objects guards this, and the hooks' targets. */
static enum import_stage stage;

struct binding {
    struct elf_object object;
    bool is_initial, is_judged, is_left_alone;
    bool has_own_pthreads; /* a sanitizer's, whose calls of libc come at times when we cannot run */
};

bool imports_is_openmp_runtime(const struct elf_object *object)
{
    return elf_object_symbol(object, "GOMP_barrier") ||
           elf_object_symbol(object, "__kmpc_fork_call");
}

static bool is_left_alone(const struct elf_object *object)
{
    return *object->path &&
           (elf_object_holds(object, &stage) || elf_object_symbol(object, "malloc") ||
            imports_is_openmp_runtime(object) || text_matches(basename(object->path), LEFT_ALONE));
}

struct definition_search {
    const struct elf_object *importer;
    const struct elf_import *import;
    struct elf_object definer;
    void *function;
    bool has_others;
};

static int find_definition(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct definition_search *search = context;
    struct elf_object object;
    if (!elf_object_read(&object, loaded) || !elf_object_symbol(&object, search->import->name))
        return false;
    void *function = elf_object_symbol_for(&object, search->importer, search->import);
    bool is_bound_to_it = function == elf_import_target(search->import);
    search->has_others = search->function && !is_bound_to_it;
    if (!search->function || is_bound_to_it) {
        search->definer = object;
        search->function = function;
    }
    return is_bound_to_it;
}

static void *entry_for(const struct hook *hook, const struct definition_search *found)
{
    struct hook_target target = {found->function,
                                 elf_object_symbol(&found->definer, "omp_get_max_threads"),
                                 elf_object_symbol(&found->definer, "omp_get_num_threads")};
    if (hook->reach == REACH_GOMP_REGION && !(target.max_threads && target.team_size))
        return NULL; /* another tool's hook */
    for (int i = 0; i < HOOK_TARGETS; i++) {
        if (!hook->targets[i].function)
            hook->targets[i] = target;
        if (hook->targets[i].function == target.function)
            return hook->entries[i];
    }
    return NULL;
}

static void bind_import(const struct elf_import *import, void *context)
{
    struct binding *binding = context;
    if (stage == IMPORTS_OF_REGIONS && import->name[0] != 'G')
        return;
    const struct hook *hook = hook_named(import->name);
    void *bound = elf_import_target(import);
    if (!hook || !bound || (stage == IMPORTS_OF_REGIONS && hook->reach != REACH_GOMP_REGION))
        return;
    if (!binding->is_judged)
        binding->is_left_alone = is_left_alone(&binding->object);
    binding->is_judged = true;
    if (binding->is_left_alone || (binding->has_own_pthreads && hook->reach == REACH_LIBC))
        return;
    struct definition_search found = {.importer = &binding->object, .import = import};
    shim->iterate_objects(find_definition, &found);
    /* Until its first call, a lazy import leads into its own object. */
    bool is_lazy =
        import->is_call && bound != found.function && elf_object_holds(&binding->object, bound);
    if (!found.function || (bound != found.function && !is_lazy))
        return; /* ours already, or changed by the program */
    if (hook->reach == REACH_LIBC && !elf_object_symbol(&found.definer, "pthread_create") &&
        !elf_object_symbol(&found.definer, "malloc"))
        return; /* some other function of that name */
    if (hook->reach >= REACH_GOMP && elf_object_symbol(&found.definer, "__kmpc_fork_call")) {
        if (strcmp(hook->name, "GOMP_single_start") == 0)
            imports_have_foreign_singles = true;
        return;
    }
    /* Which of several runtimes a plugin will get depends on how each was opened. */
    bool is_certain =
        !is_lazy || !found.has_others || binding->is_initial || hook->reach == REACH_LIBC;
    void *entry = is_certain ? entry_for(hook, &found) : NULL;
    if (entry)
        elf_import_bind(&binding->object, import, entry);
    else if (hook->reach != REACH_GOMP_REGION) /* whose threads just stay unchecked */
        tasks_give_up("the process has several OpenMP runtimes");
}

static void bind_object(struct binding *binding)
{
    if (stage == IMPORTS_OF_ALL || elf_object_needs_version(&binding->object, "GOMP_"))
        elf_object_visit_imports(&binding->object, bind_import, binding);
}

struct pass {
    enum import_stage stage;
    size_t visited;
    unsigned long long loads;
};

static int count_loads(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    ((struct pass *)context)->loads = loaded->dlpi_adds;
    return true;
}

static int bind_if_settled(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct pass *pass = context;
    if (loaded->dlpi_adds != pass->loads)
        return true;
    stage = MAX(stage, pass->stage);
    struct binding binding = {.is_initial = ++pass->visited <= shim->initial_objects};
    if (!elf_object_read(&binding.object, loaded))
        return false;
    binding.has_own_pthreads = stage == IMPORTS_OF_ALL && !*binding.object.path &&
                               (elf_object_symbol(&binding.object, "pthread_join") ||
                                elf_object_symbol(&binding.object, "pthread_mutex_lock"));
    bind_object(&binding);
    if (binding.has_own_pthreads)
        tasks_give_up("the program has pthread functions of its own, as a sanitizer gives it");
    return false;
}

/* Another thread's dlopen lists an object before it has relocated it; but dladdr waits for that. */
void imports_bind_all(enum import_stage wanted)
{
    struct pass pass;
    do {
        pass = (struct pass){.stage = wanted};
        shim->iterate_objects(count_loads, &pass);
        dladdr(&stage, &(Dl_info){0});
    } while (shim->iterate_objects(bind_if_settled, &pass));
}

static int bind_under_lock(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)loaded, (void)size;
    bind_object(context);
    return true;
}

void imports_bind_late_object(const struct elf_object *object)
{
    shim->iterate_objects(bind_under_lock, &(struct binding){.object = *object});
}

void imports_connect(const struct thread_link *link)
{
    shim = link;
}
