/* glibc gives a scope only through a handle from dlopen, and asking for one may run constructors
 * early. So it is worked out from what each object needs. */
#include "interpose/shim/scope.h"

#include <stdlib.h>
#include <string.h>

struct loaded_object {
    struct elf_object object;
    const char *soname, *file_name;
    bool is_in_scope;
};

struct loaded_list {
    struct loaded_object *items; /* in the order of loading */
    size_t count;
};

static int count_object(struct dl_phdr_info *loaded, size_t size, void *count)
{
    (void)loaded, (void)size;
    ++*(size_t *)count;
    return 0;
}

static int add_to_list(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct loaded_list *list = context;
    struct elf_object object;
    if (elf_object_read(&object, loaded))
        list->items[list->count++] = (struct loaded_object){object, elf_object_soname(&object),
                                                            basename(object.path), false};
    return 0;
}

static bool meets_need(const struct loaded_object *item, const struct elf_object *needy,
                       const ElfW(Dyn) * entry)
{
    if (entry->d_tag != DT_NEEDED)
        return false;
    const char *name = needy->strings + entry->d_un.d_val;
    return strcmp(name, item->soname) == 0 || strcmp(basename(name), item->file_name) == 0;
}

static bool needs(const struct elf_object *needy, const struct loaded_object *item)
{
    for (const ElfW(Dyn) *entry = needy->dynamic; entry->d_tag != DT_NULL; entry++)
        if (meets_need(item, needy, entry))
            return true;
    return false;
}

/* An object that came in because another needed it was loaded after that one. */
static size_t root_of(const struct loaded_list *list, size_t index)
{
    for (size_t earlier = index; earlier-- > 0;)
        if (needs(&list->items[earlier].object, &list->items[index]))
            index = earlier;
    return index;
}

static void add_to_scope(struct scope *scope, struct loaded_object *item)
{
    if (!item->is_in_scope)
        scope->objects[scope->count++] = item->object;
    item->is_in_scope = true;
}

static void add_needed(struct scope *scope, struct loaded_list *list,
                       const struct elf_object *needy)
{
    // NOLINTNEXTLINE(clang-analyzer-core.*): it imagines a member that was never added
    for (const ElfW(Dyn) *entry = needy->dynamic; entry->d_tag != DT_NULL; entry++) {
        for (size_t i = 0; entry->d_tag == DT_NEEDED && i < list->count; i++) {
            if (meets_need(&list->items[i], needy, entry)) {
                add_to_scope(scope, &list->items[i]);
                break;
            }
        }
    }
}

struct scope_query {
    const struct elf_object *object;
    struct scope scope;
};

/* Runs once, as a callback, so that the loader's list stays as it is meanwhile. */
static int read_scope(struct dl_phdr_info *first, size_t size, void *context)
{
    (void)first, (void)size;
    struct scope_query *query = context;
    size_t count = 0;
    dl_iterate_phdr(count_object, &count);
    struct loaded_list list = {calloc(count, sizeof *list.items), 0};
    query->scope.objects = malloc(count * sizeof *query->scope.objects);
    if (list.items && query->scope.objects) {
        dl_iterate_phdr(add_to_list, &list);
        for (size_t i = 0; i < list.count; i++)
            if (list.items[i].object.dynamic == query->object->dynamic)
                add_to_scope(&query->scope, &list.items[root_of(&list, i)]);
        for (size_t i = 0; i < query->scope.count; i++)
            add_needed(&query->scope, &list, &query->scope.objects[i]);
    }
    free(list.items);
    return 1;
}

struct scope scope_of(const struct elf_object *object)
{
    struct scope_query query = {.object = object};
    dl_iterate_phdr(read_scope, &query);
    return query.scope;
}

void scope_release(struct scope scope)
{
    free(scope.objects);
}

void *scope_find(struct scope scope, const char *name)
{
    for (size_t i = 0; i < scope.count; i++) {
        void *definition = elf_object_symbol(&scope.objects[i], name);
        if (definition && !elf_object_holds(&scope.objects[i], (const void *)scope_find))
            return definition;
    }
    return NULL;
}
