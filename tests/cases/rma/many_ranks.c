// Ranks 0 and 32 are told apart: hearing from one does not order a rank after the other.
// MPICH spins while it waits, which makes so many ranks too slow on a small machine.
// ranks: 33
// only: openmpi
#include "fixture.h"

int main(int argc, char **argv)
{
    start(&argc, &argv);
    open_window();
    if (rank == 32 || rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
        for (int cell = 0; cell < (rank == 0 ? 8 : 1); cell++) {
            PUT(&one, 2, rank == 0 ? 8 + cell : 0); // related: conflicting access here
            MPI_Win_flush(2, win);
        }
        MPI_Win_unlock(2, win);
    }
    /* Every other rank passes the word on, so the clock grows large on its way to rank 1. */
    int first = fixed() ? 32 : 0;
    if (rank == first) {
        tell(31);
    } else if (rank > 0 && rank < 32) {
        hear(rank == 31 ? first : rank + 1);
        int seen;
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
        GET(&seen, 2, rank == 1 ? 0 : 1); // expect: rma-race ranks=1,32
        MPI_Win_unlock(2, win);
        if (rank > 1)
            tell(rank - 1);
    }
    return finish();
}
