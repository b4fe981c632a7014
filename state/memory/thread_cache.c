#include "state/memory/thread_cache.h"

#include "report/rank.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local struct thread_cache *memory_thread_cache;

static pthread_key_t key;

static void cache_destroy(void *cache)
{
    memory_thread_cache = NULL;
    free(cache);
}

static void key_create(void)
{
    pthread_key_create(&key, cache_destroy);
}

/* Its pointers to the program's blocks would hide their leaks from memcheck. */
__attribute__((destructor)) static void cache_clear_at_exit(void)
{
    if (memory_thread_cache)
        memset(memory_thread_cache, 0, sizeof *memory_thread_cache);
}

struct thread_cache *thread_cache_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, key_create);
    memory_thread_cache = calloc(1, sizeof *memory_thread_cache);
    if (memory_thread_cache)
        pthread_setspecific(key, memory_thread_cache);
    else
        rank_note_unchecked(RULES_ALL, "the memory behind buffers", "out of memory");
    return memory_thread_cache;
}
