/* The hooks' entry points, and their table. */
#include "interpose/threads/entries.h"

#include "base/arch/processor.h"
#include "interpose/threads/hooks.h"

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
                                                  THIS_FRAME,                                      \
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

void entries_define_hooks(void)
{
    hooks_define(hooks, LENGTH_OF(hooks));
}
