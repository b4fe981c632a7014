// flags: -fopenmp
// compiler: gcc | clang
// options: --halt-on-error
// env: OMP_WAIT_POLICY=passive
// ranks: 1
// Nothing makes MPI_Finalize wait for the sections, whichever threads get them.
#include "case.h"

#include <unistd.h>

static void finish(void)
{
    usleep(20000);
    MPI_Finalize(); // expect-anywhere: thread-level|use-after-finalize
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (fixed()) {
#pragma omp parallel num_threads(2)
        {
#pragma omp single
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp master
            finish();
        }
        return 0;
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp sections nowait
        {
#pragma omp section
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp section
            MPI_Comm_size(MPI_COMM_WORLD, &size);
        }
#pragma omp master
        finish();
    }
    return 0;
}
