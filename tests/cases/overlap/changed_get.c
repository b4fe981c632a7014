// A store to the buffer of a pending MPI_Get is seen, whether the library delivers early or late,
// and is not blamed on the library.
// options: --verify
#include "case.h"

enum { LENGTH = 20 };

static int inbox[LENGTH];

static void get(int peer, MPI_Win win)
{
    inbox[1] = 1;
    // related: pending operation started here
    MPI_Get(inbox, LENGTH, MPI_INT, peer, 0, LENGTH, MPI_INT, win);
    if (!fixed())
        inbox[1] = 2;
}

int main(int argc, char **argv)
{
    /* MPICH 4.0 on UCX misplaces a window that is less aligned. */
    static _Alignas(16) int memory[LENGTH] = {3, 3, 3};
    int rank;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    int peer = 1 - rank;

    MPI_Win_fence(0, win);
    get(peer, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win); // expect: buffer-in-use "MPI_Get"

    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    get(peer, win);
    MPI_Win_flush_local(peer, win); // expect: buffer-in-use "MPI_Get"
    inbox[1] = 4;
    MPI_Win_unlock(peer, win);

    MPI_Win_lock_all(0, win);
    get(peer, win);
    MPI_Win_unlock_all(win); // expect: buffer-in-use "MPI_Get"

    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
