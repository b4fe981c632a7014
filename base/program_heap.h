/* The allocator of the checked program and its MPI library. In a back end, plain malloc and free
 * are those of a private heap, and a block must go back to the heap that it came from. */
#pragma once

#include <stddef.h>

void *program_malloc(size_t size);
void program_free(void *block);
size_t program_usable_size(void *block);
