#include "state/rma/records/sites.h"

#include "base/hashing.h"
#include "base/macros.h"
#include "state/transport/group.h"
#include "symbols/stack_transport.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct access_site site;
    UT_hash_handle by_stack, by_name;
    char bytes[];
};

static struct entry *entries_by_stack, *learnt_by_name;

/* Which sites went to which ranks lately. Forgetting only means sending again. */
static uint64_t sent[4096];

static struct entry *entry_new(struct access_site site)
{
    struct entry *entry = malloc(sizeof *entry + site.size);
    if (!entry)
        return NULL;
    entry->site = site;
    if (site.bytes)
        entry->site.bytes = memcpy(entry->bytes, site.bytes, site.size);
    HASH_ADD(by_stack, entries_by_stack, site.stack, sizeof site.stack, entry);
    if (entry->by_stack.tbl)
        return entry;
    free(entry);
    return NULL;
}

static uint64_t position_of(const struct stack *stack)
{
    Dl_info object;
    if (stack->depth == 0 || !dladdr(stack->frames[0], &object))
        return 0;
    return (uintptr_t)stack->frames[0] - (uintptr_t)object.dli_fbase;
}

const struct access_site *access_site_of(const struct stack *stack)
{
    struct entry *entry;
    HASH_FIND(by_stack, entries_by_stack, &stack, sizeof stack, entry);
    if (!entry && stack) {
        char bytes[STACK_EXPORT_MAX_BYTES];
        size_t size = stack_export(stack, bytes, sizeof bytes);
        entry = entry_new(
            (struct access_site){XXH3_64bits(bytes, size), position_of(stack), stack, size, bytes});
    }
    return entry ? &entry->site : NULL;
}

bool access_site_is_new_to(const struct access_site *site, int world_rank)
{
    uint64_t key = hash_pair(site->name, world_rank);
    uint64_t *slot = &sent[key % LENGTH_OF(sent)];
    bool is_new = *slot != key;
    *slot = key;
    return is_new;
}

void access_site_learn(uint64_t name, uint64_t position, const void *bytes, size_t size)
{
    if (access_site_stack(name))
        return;
    const struct stack *stack = stack_import(bytes, size);
    struct entry *entry =
        stack ? entry_new((struct access_site){name, position, stack, 0, NULL}) : NULL;
    if (entry)
        HASH_ADD(by_name, learnt_by_name, site.name, sizeof name, entry);
}

const struct stack *access_site_stack(uint64_t name)
{
    struct entry *entry;
    HASH_FIND(by_name, learnt_by_name, &name, sizeof name, entry);
    return entry ? entry->site.stack : NULL;
}
