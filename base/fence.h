/* Fences that the rare reader pays for, so that the frequent writer need not. */
#pragma once

#include "base/arch/arch.h"

#include <stdbool.h>

bool fence_can_reach_other_threads(void);

/* As if each other thread of this process had run a full fence. The first takes milliseconds. */
void fence_other_threads(void);

/* A store of another thread that was seen before this call is never seen without that thread's
 * earlier stores after it. */
static inline void fence_order_others_stores(void)
{
    if (!ARCH_KEEPS_STORE_ORDER)
        fence_other_threads();
}
