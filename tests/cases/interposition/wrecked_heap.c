/* A finding is logged whole, with its line, though the program's heap can no longer be used. */
// ranks: 1
// flags: -pthread
// scenarios: main thread
#include "case.h"

#include <pthread.h>

/* For this thread only: on a busy machine, mpiguard's watcher may still be starting. */
static _Thread_local volatile bool is_wrecked;

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);

static void *use_heap(void *block)
{
    if (is_wrecked)
        __builtin_trap();
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
void *malloc(size_t size)
{
    return use_heap(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return use_heap(__libc_calloc(count, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void *misuse(void *unused)
{
    int rank;
    double values[2] = {0}, sums[3] = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    is_wrecked = true;
    // expect[main,thread]: buffer-overflow "values"
    MPI_Reduce_local(values, sums, fixed() ? 2 : 3, MPI_DOUBLE, MPI_SUM);
    is_wrecked = false;
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    if (scenario("thread")) {
        pthread_create(&thread, NULL, misuse, NULL);
        pthread_join(thread, NULL);
    } else {
        misuse(NULL);
    }
    MPI_Finalize();
    return 0;
}
