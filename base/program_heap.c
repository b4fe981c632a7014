#include "base/program_heap.h"

#include <dlfcn.h>
#include <malloc.h>

static __typeof__(malloc) *their_malloc;
static __typeof__(free) *their_free;
static __typeof__(malloc_usable_size) *their_usable_size;

__attribute__((constructor)) static void find_program_heap(void)
{
    their_malloc = dlsym(RTLD_DEFAULT, "malloc");
    their_free = dlsym(RTLD_DEFAULT, "free");
    their_usable_size = dlsym(RTLD_DEFAULT, "malloc_usable_size");
}

void *program_malloc(size_t size)
{
    return their_malloc(size);
}

void program_free(void *block)
{
    their_free(block);
}

size_t program_usable_size(void *block)
{
    return their_usable_size(block);
}
