/* private/libraries.so: it needs every library that a back end uses, and comes before them in
 * their namespace, so its few definitions replace those of the private libc. */
#include "interpose/isolation/libraries.h"

#include "base/macros.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* The size from which glibc itself always gives a freed block back to the kernel. */
enum { HUGE_BLOCK_BYTES = 32 << 20 };
enum { FIRST_HEAP_BYTES = 64 << 20, SMALL_PAGES_BYTES = 2 << 20 };

static struct program_libc program;
static __typeof__(dl_iterate_phdr) *iterate_private_objects;

void __libc_free(void *block);

/* Most jobs need little of our heap. In one with very many requests or messages, faulting it in
 * page by page would take longer than the checks, so huge pages follow its first few MiB. */
static void make_first_heap(void)
{
    char *heap = malloc(FIRST_HEAP_BYTES);
    if (heap)
        program.advise((void *)(((uintptr_t)heap + SMALL_PAGES_BYTES) & -(uintptr_t)getpagesize()),
                       FIRST_HEAP_BYTES - SMALL_PAGES_BYTES, MADV_HUGEPAGE);
    __libc_free(heap);
}

EXPORTED libraries_connect_function mpiguard_libraries_connect;

void mpiguard_libraries_connect(const struct program_libc *program_libc)
{
    program = *program_libc;
    if (program.is_shared)
        return;
    iterate_private_objects = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    /* This copy of `environ` would dangle after the program's next setenv. */
    clearenv();
    /* MPI caches the network registrations of buffers, ours too, and watches only the program's
     * libc for unmapping. So this heap must never unmap anything. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    make_first_heap();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

EXPORTED void free(void *block)
{
    size_t size = malloc_usable_size(block);
    if (size >= HUGE_BLOCK_BYTES) {
        uintptr_t page = getpagesize(), low = ((uintptr_t)block + page - 1) & -page;
        program.advise((void *)low, ((uintptr_t)block + size - low) & -page, MADV_DONTNEED);
    }
    __libc_free(block);
}

/* glibc lists only the caller's namespace, and a stack has frames of both. */
EXPORTED int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    /* Volatile, lest the last call become a jump: the return address names the namespace. */
    volatile int result = program.iterate_objects(visit, context);
    if (!result && !program.is_shared)
        result = iterate_private_objects(visit, context);
    return result;
}

/* Each libc would hand out the same keys, which index one array in the thread. */
EXPORTED int pthread_key_create(pthread_key_t *key, void (*destroy)(void *))
{
    return program.create_key(key, destroy);
}

EXPORTED void *pthread_getspecific(pthread_key_t key)
{
    return program.get_specific(key);
}

EXPORTED int pthread_setspecific(pthread_key_t key, const void *value)
{
    return program.set_specific(key, value);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
