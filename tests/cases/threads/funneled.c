// ranks: 1
// compiler: gcc | clang
// flags: -O2 -fopenmp
// env: OMP_WAIT_POLICY=passive
// The main thread gets each piece of work, since the other waits until it is done.
#include "case.h"

#include <omp.h>
#include <semaphore.h>

static sem_t done;
static int size, work;

static void hold_back(int thread)
{
    if (thread != 0)
        sem_wait(&done);
}

static void let_go(int thread)
{
    if (thread == 0)
        sem_post(&done);
}

static void leave_to_any_thread(int threads)
{
#pragma omp parallel num_threads(threads)
    {
        hold_back(omp_get_thread_num());
#pragma omp single
        {
            MPI_Comm_size(MPI_COMM_SELF, &size); // expect: thread-level "a single block"
            sem_post(&done);
        }
    }
#pragma omp parallel sections num_threads(threads)
    {
#pragma omp section
        MPI_Comm_size(MPI_COMM_SELF, &size); // expect: thread-level
    }
#pragma omp parallel num_threads(threads)
    {
        int thread = omp_get_thread_num();
        hold_back(thread);
        if (thread == 0) {
#pragma omp task
            work = MPI_Comm_size(MPI_COMM_SELF, &size); // expect: thread-level "a task"
#pragma omp taskwait
        }
        let_go(thread);
    }
    while (sem_trywait(&done) == 0)
        continue;
}

static __attribute__((noinline)) void call_if_first(int thread)
{
    if (thread == 0)
        MPI_Comm_size(MPI_COMM_SELF, &size);
}

static void keep_to_main_thread(void)
{
#pragma omp parallel num_threads(2)
    {
        int thread = omp_get_thread_num(), is_main;
        hold_back(thread);
#pragma omp single nowait
        work++;
#pragma omp master
        {
            MPI_Comm_size(MPI_COMM_SELF, &size);
#pragma omp task if (0)
            MPI_Comm_size(MPI_COMM_SELF, &size);
#pragma omp task private(is_main)
            if (MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main)
                MPI_Comm_size(MPI_COMM_SELF, &size);
#pragma omp task
            call_if_first(omp_get_thread_num());
#pragma omp taskwait
        }
#pragma omp single nowait
        call_if_first(thread);
#pragma omp single
        {
            REQUIRE(MPI_Wtime() >= 0);
            if (thread == 0)
                MPI_Comm_size(MPI_COMM_SELF, &size);
            let_go(thread);
        }
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    sem_init(&done, 0, 0);
    keep_to_main_thread();
    leave_to_any_thread(fixed() ? 1 : 2);
    MPI_Finalize();
    return 0;
}
