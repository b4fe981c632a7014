/* OpenMP code in a plugin. The main thread runs the task, since the other waits for that. */
#include <omp.h>
#include <semaphore.h>

int run(int (*call)(void))
{
    int sum = 0;
    sem_t done;
    sem_init(&done, 0, 0);
#pragma omp parallel num_threads(2) reduction(+ : sum)
    if (omp_get_thread_num() == 0) {
#pragma omp task shared(sum)
        sum += call();
#pragma omp taskwait
        sem_post(&done);
    } else {
        sum += omp_get_num_threads() + sem_wait(&done);
    }
    return sum;
}
