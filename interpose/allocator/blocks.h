/* The table of heap blocks. Every function is lock-free, and none allocates from the heap. */
#pragma once

#include "state/memory/heap.h"

/* Replaces any block with the same start and level. False if the table could not grow. */
bool blocks_add(const struct block *block);
void blocks_remove(const struct block *block, heap_site freed_at);
void blocks_watch(const struct block *block);
/* Its pages may read as zeros without being mapped, from now on. */
void blocks_forget_fresh_pages(const struct block *block);

/* The live block that starts here. */
bool blocks_get(uintptr_t start, struct block *block);
/* The freed block that started here, and had a size from `least` and below `limit`. */
bool blocks_get_freed(uintptr_t start, size_t least, size_t limit, struct block *block);
/* As in struct heap. */
bool blocks_find(uintptr_t address, struct block *block);
bool blocks_find_freed(uintptr_t address, struct block *block);
