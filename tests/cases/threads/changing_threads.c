// compiler: clang
// flags: -fopenmp
// env: OMP_WAIT_POLICY=passive
// Each rank has another thread make each step's collective, into a variable of that thread's.
#include "case.h"

#include <omp.h>

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 8; step++) {
        int value = rank == 0 ? step : -1;
        if (omp_get_thread_num() == (rank + step) % 2) {
            MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
            REQUIRE(value == step);
        }
#pragma omp barrier
    }
    MPI_Finalize();
    return 0;
}
