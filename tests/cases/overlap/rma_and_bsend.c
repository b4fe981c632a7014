// The buffers of one-sided calls, and the one attached for buffered sends, are pending too.
#include "case.h"

enum { LENGTH = 8 };

static int data[LENGTH], inbox[2 * LENGTH];

static void attached(MPI_Comm comm, int peer)
{
    static int room[1024];
    MPI_Buffer_attach(room, sizeof room); // related: attached here
    // expect: buffer-overlap "attached for buffered sends"
    MPI_Bsend(fixed() ? data : room + 900, LENGTH, MPI_INT, peer, 0, comm);
    MPI_Recv(inbox, LENGTH, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void one_sided(MPI_Comm comm, int peer)
{
    static int memory[LENGTH];
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, comm, &win);
    MPI_Win_fence(0, win);
    MPI_Get(inbox, LENGTH, MPI_INT, peer, 0, LENGTH, MPI_INT, win);
    if (fixed())
        MPI_Win_fence(0, win);
    // expect: buffer-overlap "pending MPI_Get writes"
    MPI_Allreduce(inbox, inbox + LENGTH, LENGTH, MPI_INT, MPI_MAX, comm);
    MPI_Win_fence(0, win);

    MPI_Put(data, LENGTH, MPI_INT, peer, 0, LENGTH, MPI_INT, win);
    data[0] += !fixed();
    MPI_Win_fence(0, win); // expect: buffer-in-use "MPI_Put"
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    attached(MPI_COMM_WORLD, 1 - rank);
    one_sided(MPI_COMM_WORLD, 1 - rank);
    MPI_Finalize();
    return 0;
}
