#include "interpose/threads/hooks.h"

#include "base/hash_mix.h"

#include <string.h>

/* Words that the caller did not pass are read from its registers and frame, and do no harm. */
#define PARAMETERS_6 uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define PARAMETERS_12                                                                              \
    PARAMETERS_6, uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l
#define WORDS_6 a, b, c, d, e, f
#define WORDS_12 WORDS_6, g, h, i, j, k, l

#define ENTRY(name, handler, count, index)                                                         \
    static uintptr_t name##_##index(PARAMETERS_##count)                                            \
    {                                                                                              \
        return hook_##handler(&(struct hook_call){&name##_targets[index],                          \
                                                  __builtin_return_address(0),                     \
                                                  __builtin_frame_address(0),                      \
                                                  count,                                           \
                                                  {WORDS_##count}});                               \
    }

#define HOOK(name, handler, count, reach)                                                          \
    static struct hook_target entry_##name##_targets[HOOK_TARGETS];                                \
    ENTRY(entry_##name, handler, count, 0)                                                         \
    ENTRY(entry_##name, handler, count, 1)                                                         \
    ENTRY(entry_##name, handler, count, 2)                                                         \
    ENTRY(entry_##name, handler, count, 3)
#include "interpose/threads/hooks.inc"

static const struct hook hooks[] = {
#define HOOK(name, handler, count, reach)                                                          \
    {#name,                                                                                        \
     hook_##handler,                                                                               \
     REACH_##reach,                                                                                \
     {entry_##name##_0, entry_##name##_1, entry_##name##_2, entry_##name##_3},                     \
     entry_##name##_targets},
#include "interpose/threads/hooks.inc"
};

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

static void note_prefixes(void)
{
    for (const struct hook *hook = hooks; hook < hooks + LENGTH_OF(hooks); hook++)
        known_prefixes[prefix_of(hook->name) / 64] |= UINT64_C(1) << prefix_of(hook->name) % 64;
}

const struct hook *hook_named(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_prefixes);
    unsigned prefix = prefix_of(name);
    if (known_prefixes[prefix / 64] >> prefix % 64 & 1)
        for (const struct hook *hook = hooks; hook < hooks + LENGTH_OF(hooks); hook++)
            if (strcmp(hook->name, name) == 0)
                return hook;
    return NULL;
}

const struct hook *hook_with_entry(const void *entry)
{
    for (const struct hook *hook = hooks; hook < hooks + LENGTH_OF(hooks); hook++)
        for (int i = 0; i < HOOK_TARGETS; i++)
            if (hook->entries[i] == entry)
                return hook;
    return NULL;
}
