#include "interpose/allocator/extensions.h"

#include "base/elf_object.h"
#include "base/names.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

/* Each makes, resizes or releases a block, or lets the program use more of one. */
static const char *const prefixes[] = {
    "mallocx",           "rallocx",   "xallocx",    "sallocx",
    "dallocx",           "sdallocx",  "free_sized", "free_aligned_sized",
    "tc_malloc",         "tc_calloc", "tc_realloc", "tc_free",
    "tc_cfree",          "tc_new",    "tc_delete",  "tc_memalign",
    "tc_posix_memalign", "tc_valloc", "tc_pvalloc", NULL};

struct search {
    struct elf_object allocator;
    bool is_found;
};

static bool find_allocator(struct search *search)
{
    return tracking_is_active() && tracking.heap.allocator == ALLOCATOR_OTHER &&
           elf_object_at(&search->allocator, next.malloc);
}

static void check_import(const struct elf_import *import, void *context)
{
    struct search *search = context;
    if (text_starts_with_any(import->name, prefixes) &&
        elf_object_symbol(&search->allocator, import->name))
        search->is_found = true;
}

static int check_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct elf_object object;
    if (elf_object_read(&object, loaded) && object.dynamic != search->allocator.dynamic)
        elf_object_visit_imports(&object, check_import, search);
    return search->is_found;
}

/* Most allocators have none, which spares reading the imports of every object. */
static bool has_extensions(const struct elf_object *allocator)
{
    for (const char *const *name = prefixes; *name; name++)
        if (elf_object_symbol(allocator, *name))
            return true;
    return false;
}

void extensions_check_imports(void)
{
    struct search search = {.is_found = false};
    if (find_allocator(&search) && has_extensions(&search.allocator) &&
        dl_iterate_phdr(check_object, &search))
        tracking_stop();
}

void extensions_check_lookup(const char *name)
{
    struct search search;
    /* A sanitizer looks functions up before its strncmp can be called. */
    if (tracking_is_active() && text_starts_with_any(name, prefixes) && find_allocator(&search) &&
        elf_object_symbol(&search.allocator, name))
        tracking_stop();
}
