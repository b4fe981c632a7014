/* Two libraries in one source. As a profiling tool, it marks the program's first MPI_Comm_rank by
 * making a file. With -DALLOCATOR it stands in front of the checker's private libraries: after that
 * mark and PLENTY more allocations, the checker gets only what its reserve gives back. */
#include <fcntl.h>
#include <malloc.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static const char *mark(void)
{
    static char name[32];
    snprintf(name, sizeof name, "starving-%d", getpid());
    return name;
}

#ifndef ALLOCATOR

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    close(creat(mark(), 0600));
    return PMPI_Comm_rank(comm, rank);
}

#else

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size), __libc_free(void *block);

enum { RESERVE_BYTES_MIN = 1 << 19 };

static bool is_marked;
static long plenty = PLENTY;
static size_t budget;

static bool refuses(size_t size)
{
    is_marked = is_marked || access(mark(), F_OK) == 0;
    if (!is_marked)
        return false;
    if (plenty > 0) {
        plenty--;
        return false;
    }
    if (size > budget)
        return true;
    budget -= size;
    return false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
void *malloc(size_t size)
{
    return refuses(size) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return refuses(count * size) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return refuses(size) ? NULL : __libc_realloc(block, size);
}

void free(void *block)
{
    /* If small blocks counted too, a checker that reuses its memory would never run out. */
    if (is_marked && plenty == 0 && malloc_usable_size(block) >= RESERVE_BYTES_MIN)
        budget += malloc_usable_size(block);
    __libc_free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
