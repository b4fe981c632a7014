#include "interpose/threads/hooks.h"

#include "base/hash_mix.h"

#include <string.h>

static const struct hook *hooks, *hooks_end;

enum { PREFIX_BITS = 12 };

/* A large program has 100,000 imports, and their first letters rule out nearly all. */
static uint64_t known_prefixes[(1 << PREFIX_BITS) / 64];

static unsigned prefix_of(const char *name)
{
    uint64_t letters = 0;
    for (int i = 0; i < 5 && name[i]; i++)
        letters = letters << 8 | (unsigned char)name[i];
    return hash_slot(letters, PREFIX_BITS);
}

void hooks_define(const struct hook *table, size_t count)
{
    hooks = table;
    hooks_end = table + count;
}

static void note_prefixes(void)
{
    for (const struct hook *hook = hooks; hook < hooks_end; hook++)
        known_prefixes[prefix_of(hook->name) / 64] |= UINT64_C(1) << prefix_of(hook->name) % 64;
}

const struct hook *hook_named(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_prefixes);
    unsigned prefix = prefix_of(name);
    if (known_prefixes[prefix / 64] >> prefix % 64 & 1)
        for (const struct hook *hook = hooks; hook < hooks_end; hook++)
            if (strcmp(hook->name, name) == 0)
                return hook;
    return NULL;
}

const struct hook *hook_with_entry(const void *entry)
{
    for (const struct hook *hook = hooks; hook < hooks_end; hook++)
        for (int i = 0; i < HOOK_TARGETS; i++)
            if (hook->entries[i] == entry)
                return hook;
    return NULL;
}
