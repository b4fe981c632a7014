// ranks: 1
// flags: -O2 -fno-builtin -pthread
// The program's own malloc takes a lock, and so comes to the hooks. With so many keys in use,
// pthread_setspecific calls it too.
#include "case.h"

#include <pthread.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static pthread_mutex_t heap_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *unlock_heap(void *result)
{
    pthread_mutex_unlock(&heap_mutex);
    return result;
}

#define LOCKED(call) (pthread_mutex_lock(&heap_mutex), unlock_heap(call))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
void *malloc(size_t size)
{
    return LOCKED(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return LOCKED(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return LOCKED(__libc_realloc(block, size));
}

void free(void *block)
{
    LOCKED((__libc_free(block), NULL));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void *work(void *unused)
{
    int *size = malloc(sizeof *size);
    MPI_Comm_size(MPI_COMM_SELF, size);
    REQUIRE(*size == 1);
    free(size);
    return NULL;
}

static void use_keys(void)
{
    pthread_key_t key;
    for (int i = 0; i < 40; i++)
        pthread_key_create(&key, NULL);
}

int main(int argc, char **argv)
{
    int provided;
    use_keys();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    use_keys();
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        work(NULL);
    }
    MPI_Finalize();
    return 0;
}
