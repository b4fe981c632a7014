// needs: watchpoints
// flags: -O2
#include "case.h"

int main(int argc, char **argv)
{
    int rank, *memory, *other, fetched = 0, one = 1;
    MPI_Win fenced, locked;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &fenced);
    memset(memory, 0, 64);
    MPI_Win_fence(0, fenced);
    if (rank == 0) {
        MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, fenced); // related: conflicting access
        MPI_Get(&fetched, 1, MPI_INT, 1, 2, 1, MPI_INT, fenced);
    }
    if (fixed())
        MPI_Win_fence(0, fenced);
    if (rank == 0)
        printf("fetched %d\n", fetched); // expect: buffer-in-use "reads" "MPI_Get"
    else
        printf("%d\n", memory[0]); // expect: rma-race "a load races with MPI_Put"
    MPI_Win_fence(0, fenced);
    MPI_Win_free(&fenced);

    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &other, &locked);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, locked);
        MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, locked);
        MPI_Win_unlock(1, locked);
    }
    if (fixed())
        MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        other[0] = 2; // expect: rma-race "a store races with MPI_Put"
    MPI_Win_free(&locked);
    MPI_Finalize();
    return 0;
}
