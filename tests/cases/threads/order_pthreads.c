// ranks: 1
// flags: -O2 -pthread -D_GNU_SOURCE
// Two threads take turns with MPI by each means that POSIX and C11 have.
#include "case.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

int old_cond_init(pthread_cond_t *, const pthread_condattr_t *);
int old_cond_wait(pthread_cond_t *, pthread_mutex_t *);
int old_cond_signal(pthread_cond_t *);
#ifdef __x86_64__
#define OLDEST "@GLIBC_2.2.5\n"
#else
#define OLDEST "@GLIBC_2.17\n"
#endif
__asm__(".symver old_cond_init, pthread_cond_init" OLDEST
        ".symver old_cond_wait, pthread_cond_wait" OLDEST
        ".symver old_cond_signal, pthread_cond_signal" OLDEST);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER, old_condition;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t semaphore;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static struct timespec later;
static int turn, size;

#define CALL() MPI_Comm_size(MPI_COMM_SELF, &size)
#define MEET() pthread_barrier_wait(&barrier)
#define UNDER(lock, unlock) (REQUIRE((lock) == 0), CALL(), (unlock), MEET())

/* The second thread calls MPI outside the lock, once it has seen the first one's flag. */
#define HAND_ON(lock, unlock, wait, signal)                                                        \
    do {                                                                                           \
        if (!is_second)                                                                            \
            CALL();                                                                                \
        lock;                                                                                      \
        while (is_second && !turn)                                                                 \
            (wait);                                                                                \
        turn = !is_second;                                                                         \
        signal;                                                                                    \
        unlock;                                                                                    \
        if (is_second)                                                                             \
            CALL();                                                                                \
        MEET();                                                                                    \
    } while (0)

static void call(void)
{
    CALL();
}

static void take_turns(bool is_second)
{
    UNDER(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex));
    UNDER(pthread_mutex_timedlock(&mutex, &later), pthread_mutex_unlock(&mutex));
    UNDER(pthread_mutex_clocklock(&mutex, CLOCK_REALTIME, &later), pthread_mutex_unlock(&mutex));
    UNDER(pthread_spin_lock(&spinlock), pthread_spin_unlock(&spinlock));
    UNDER(mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex));
    UNDER(is_second ? pthread_rwlock_rdlock(&rwlock) : pthread_rwlock_wrlock(&rwlock),
          pthread_rwlock_unlock(&rwlock));
    UNDER(sem_timedwait(&semaphore, &later), sem_post(&semaphore));
    while (pthread_mutex_trylock(&mutex) != 0)
        sched_yield();
    UNDER(0, pthread_mutex_unlock(&mutex));

    HAND_ON(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex),
            pthread_cond_wait(&condition, &mutex), pthread_cond_signal(&condition));
    HAND_ON(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex),
            pthread_cond_clockwait(&condition, &mutex, CLOCK_REALTIME, &later),
            pthread_cond_broadcast(&condition));
    HAND_ON(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex),
            old_cond_wait(&old_condition, &mutex), old_cond_signal(&old_condition));
    HAND_ON(mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex), cnd_wait(&c11_condition, &c11_mutex),
            cnd_signal(&c11_condition));

    pthread_once(&once, call);
    if (is_second)
        CALL();
    for (int round = 0; round < 20; round++) {
        MEET();
        if (round % 2 == is_second)
            CALL();
    }
}

static void *second(void *result)
{
    take_turns(true);
    return result;
}

static void call_at_end(void *unused)
{
    CALL();
}

static void *leave_early(void *result)
{
    pthread_setspecific(key, &key);
    CALL();
    pthread_exit(result);
}

static int c11_routine(void *unused)
{
    CALL();
    return 7;
}

static void post(int number)
{
    sem_post(&semaphore);
}

/* It hands on its turn from a signal handler, and then waits to be cancelled. */
static void *wait_for_ever(void *unused)
{
    CALL();
    raise(SIGUSR1);
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
}

static void use_all(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, second, &key);
    take_turns(false);
    REQUIRE(pthread_join(thread, &result) == 0 && result == &key);

    for (int i = 0; i < 300; i++) { /* more threads than there are actor ids */
        CALL();
        pthread_create(&thread, NULL, leave_early, &turn);
        if (i % 2)
            pthread_timedjoin_np(thread, &result, &later);
        else
            while (pthread_tryjoin_np(thread, &result) == EBUSY)
                sched_yield();
        REQUIRE(result == &turn);
    }

    thrd_t c11_thread;
    int status;
    thrd_create(&c11_thread, c11_routine, NULL);
    REQUIRE(thrd_join(c11_thread, &status) == thrd_success && status == 7);
    CALL();

    REQUIRE(sem_wait(&semaphore) == 0 && sem_trywait(&semaphore) == -1 && errno == EAGAIN);
    if (fork() == 0)
        _exit(pthread_mutex_lock(&mutex) || pthread_mutex_unlock(&mutex));
    REQUIRE(wait(&status) > 0 && status == 0);

    signal(SIGUSR1, post);
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    sem_wait(&semaphore);
    CALL();
    pthread_cancel(thread);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    later.tv_sec = time(NULL) + 1000;
    old_cond_init(&old_condition, NULL);
    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_key_create(&key, call_at_end);
    sem_init(&semaphore, 0, 1);
    mtx_init(&c11_mutex, mtx_plain);
    cnd_init(&c11_condition);
    use_all();
    MPI_Finalize();
    return 0;
}
