/* Memory that MPI allocated for the program: by MPI_Alloc_mem, or with a window. */
#pragma once

#include "state/memory/heap.h"

struct function;

struct allocation {
    uintptr_t start;
    size_t size;
    const struct function *function;
    bool is_window;
    bool is_shared; /* other ranks' parts may adjoin it, and be used through it */
    heap_site allocated_at, freed_at;
};

void allocations_add(const struct allocation *allocation);
void allocations_remove(uintptr_t start, heap_site freed_at);

/* Any thread may call these, also from inside free(). */
bool allocations_find(uintptr_t address, struct allocation *allocation);
/* One of the last few that were removed. Its memory may be in use again. */
bool allocations_find_freed(uintptr_t address, struct allocation *allocation);

/* False once one could not be recorded. */
bool allocations_are_complete(void);
