#include "interpose/signals/signals.h"

#include <sys/mman.h>

/* Other people's handlers run on it too. Pages cost nothing until a signal comes. */
enum { GUARD_BYTES = 64 << 10 /* the largest page */, STACK_BYTES = 256 << 10 };

static pthread_key_t stack_key;

static void release(void *mapping)
{
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == (char *)mapping + GUARD_BYTES &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return; /* the thread ends inside a handler */
    munmap(mapping, GUARD_BYTES + STACK_BYTES);
}

static void create_key(void)
{
    pthread_key_create(&stack_key, release);
}

/* In a new thread, this can run before ThreadSanitizer has learnt of the thread. */
__attribute__((no_sanitize_thread)) void signal_stack_provide(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    stack_t current;
    if (pthread_getspecific(stack_key) || sigaltstack(NULL, &current) != 0 ||
        !(current.ss_flags & SS_DISABLE))
        return;
    char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return;
    mprotect(mapping, GUARD_BYTES, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = mapping + GUARD_BYTES, .ss_size = STACK_BYTES}, NULL);
    pthread_setspecific(stack_key, mapping);
}
