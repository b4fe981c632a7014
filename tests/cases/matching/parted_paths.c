// A rank skips a sum, and the mismatch shows only two calls later.
#include "case.h"

static void sum(void)
{
    int mine = 0, all;
    // expect: collective-mismatch "call 3 of rank 1 was MPI_Allreduce at parted_paths.c"
    MPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 || fixed())
        sum(); // related: parted by collective call 2, where rank 0
    sum();     // related: parted by collective call 2, where rank 1
    sum();
    MPI_Finalize();
    return 0;
}
