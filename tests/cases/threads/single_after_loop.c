// ranks: 1
// flags: -O0 -fopenmp | -O2 -fopenmp
// env: OMP_WAIT_POLICY=passive
// The main thread gets the block, after a loop for which the compiler has asked who it is.
#include "case.h"

#include <semaphore.h>

int main(int argc, char **argv)
{
    int provided, rank, size;
    sem_t done;
    MPI_Init_thread(&argc, &argv, fixed() ? MPI_THREAD_SERIALIZED : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sem_init(&done, 0, 0);
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) nowait
        for (int share = 0; share < 2; share++)
            if (share == 1)
                sem_wait(&done);
#pragma omp single
        if (rank == 0) {
            MPI_Comm_size(MPI_COMM_SELF, &size); // expect: thread-level "a single block"
            sem_post(&done);
        }
    }
    MPI_Finalize();
    return 0;
}
