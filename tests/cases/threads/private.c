// flags: -fopenmp
// compiler: gcc | clang
// env: OMP_WAIT_POLICY=passive
// ranks: 1
// A private variable does not start with the value that it has outside the region.
#include "case.h"

int main(int argc, char **argv)
{
    int provided, value = 1, sum;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#if defined __aarch64__ && defined __clang__
    /* The loader binds a function of libomp's on its way into the first region, over the paint. */
#pragma omp parallel num_threads(2)
    fixed();
#endif
#pragma omp parallel num_threads(2) private(value)
#pragma omp master
    {
        if (fixed())
            value = 1;
        MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // expect: uninit-payload
    }
    MPI_Finalize();
    return 0;
}
