// ranks: 1
// flags: -O2 -pthread -D_GNU_SOURCE -Wl,-z,now,-z,relro
// Threads take turns with MPI on tiny stacks, with a cancellation pending, by posts that no hook
// sees, and across a fork whose handlers are older than MPI.
#include "case.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int turn;
static sem_t *semaphore;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int size, pipe_ends[2];

#define CALL() MPI_Comm_size(MPI_COMM_SELF, &size)

static void *call_in_turn(void *unused)
{
    while (turn != 1)
        sched_yield();
    CALL();
    turn = 2;
    pthread_testcancel();
    return NULL;
}

static void with_cancellation_pending(void)
{
    pthread_t thread;
    void *result;
    turn = 0;
    pthread_create(&thread, NULL, call_in_turn, NULL);
    pthread_cancel(thread);
    CALL();
    turn = 1;
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && turn == 2);
}

static void on_tiny_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * PTHREAD_STACK_MIN);
    turn = 0;
    REQUIRE(pthread_create(&thread, &attributes, call_in_turn, NULL) == 0);
    CALL();
    turn = 1;
    pthread_join(thread, NULL);
}

static void *post_by_pointer(void *unused)
{
    int (*post)(sem_t *) = (int (*)(sem_t *))dlsym(RTLD_DEFAULT, "sem_post");
    CALL();
    post(semaphore);
    return NULL;
}

static void *post_by_child(void *unused)
{
    CALL();
    REQUIRE(write(pipe_ends[1], "x", 1) == 1);
    return NULL;
}

static __attribute__((noinline)) void wait_for(void *(*poster)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, poster, NULL);
    sem_wait(semaphore);
    CALL();
    pthread_join(thread, NULL);
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

int main(int argc, char **argv)
{
    int provided, status;
    char letter;
    pthread_atfork(lock, unlock, unlock);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    with_cancellation_pending();
    on_tiny_stack();

    semaphore =
        mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(sem_init(semaphore, true, 0) == 0 && pipe(pipe_ends) == 0);
    wait_for(post_by_pointer);
    if (fork() == 0)
        _exit(read(pipe_ends[0], &letter, 1) != 1 || sem_post(semaphore) != 0);
    wait_for(post_by_child);
    REQUIRE(wait(&status) > 0 && status == 0);
    MPI_Finalize();
    return 0;
}
