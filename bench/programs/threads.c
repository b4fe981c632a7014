/* The synchronisation of two threads, with no MPI call among it unless the name says so. */
#define BENCH_THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "bench.h"

#include <pthread.h>

static volatile long counter;

static void regions(long calls_mpi)
{
    TIMED_LOOP () {
#pragma omp parallel num_threads(2)
        counter = 1;
        if (calls_mpi)
            MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void barriers(long unused)
{
    (void)unused;
#pragma omp parallel num_threads(2)
    for (long step = -(iterations / 10); step <= iterations; step++) {
#pragma omp master
        bench_continues(step);
#pragma omp barrier
    }
}

static void tasks(long unused)
{
    (void)unused;
#pragma omp parallel num_threads(2)
#pragma omp single
    TIMED_LOOP () {
#pragma omp task
        counter = 1;
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void mutexes(long has_had_thread)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    if (has_had_thread && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    TIMED_LOOP () {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"omp-region", regions, 0},
        {"omp-region-mpi", regions, 1},
        {"omp-barrier", barriers, 0},
        {"omp-task", tasks, 0},
        {"mutex", mutexes, 0},
        {"mutex-threads", mutexes, 1},
        {0},
    };
    return bench_main(argc, argv, workloads);
}
