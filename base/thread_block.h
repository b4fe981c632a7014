/* Thread-local data that is too large to be a _Thread_local variable. A back end's variables come
 * out of the 1,600 bytes that glibc keeps for all libraries that are loaded late, the program's
 * too. */
#pragma once

#include <stddef.h>

/* Sets `*pointer`, a _Thread_local variable, to zeroed memory, and returns it; or NULL. When the
 * thread ends, the memory is released and the variable is NULL again. It takes no lock. */
void *thread_block_create(void *pointer, size_t size);

#define THREAD_BLOCK(pointer)                                                                      \
    ((pointer) ? (pointer)                                                                         \
               : (__typeof__(pointer))thread_block_create(&(pointer), sizeof *(pointer)))
