/* Programs that run only because small sends are buffered. The job goes on. */
// ranks: 3
// stderr: went on
#include "case.h"

static int out, in[2], rank, next, previous;
static const MPI_Comm world = MPI_COMM_WORLD;

static void ring(void)
{
    bool receives_first = fixed() && rank == 0;
    for (int i = 0; i < 20; i++) {
        if (receives_first)
            MPI_Recv(in, 1, MPI_INT, previous, 0, world, MPI_STATUS_IGNORE);
        // expect: potential-deadlock "rank 2 would wait in MPI_Send for rank 0" ranks=0,1,2
        MPI_Send(&out, 1, MPI_INT, next, 0, world);
        if (!receives_first)
            MPI_Recv(in, 1, MPI_INT, previous, 0, world, MPI_STATUS_IGNORE);
    }
}

static void tags_reversed(void)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Isend(&out, 1, MPI_INT, 2, 1, world, &request); // expect: potential-deadlock ranks=1,2
        if (!fixed())
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 2, 2, world);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 2) {
        // related: would wait in MPI_Recv
        MPI_Recv(in, 1, MPI_INT, 1, 2, world, MPI_STATUS_IGNORE);
        MPI_Recv(in, 1, MPI_INT, 1, 1, world, MPI_STATUS_IGNORE);
    }
}

static void across_barrier(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0 && fixed())
        MPI_Irecv(in, 1, MPI_INT, 2, 3, world, &request);
    if (rank == 2)
        MPI_Send(&out, 1, MPI_INT, 0, 3, world); // expect: potential-deadlock "in MPI_Barrier"
    MPI_Barrier(world);
    if (rank == 0 && !fixed())
        MPI_Irecv(in, 1, MPI_INT, 2, 3, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Silent: a collective with no data holds nobody up. */
static void across_empty_broadcast(void)
{
    if (rank == 2)
        MPI_Send(&out, 1, MPI_INT, 0, 7, world);
    MPI_Bcast(in, 0, MPI_INT, 1, world);
    if (rank == 0)
        MPI_Recv(in, 1, MPI_INT, 2, 7, world, MPI_STATUS_IGNORE);
}

/* Correct: MPI_Bsend may count on its buffer. */
static void buffered(void)
{
    static char room[1024];
    void *address;
    int size;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&out, 1, MPI_INT, next, 4, world);
    MPI_Recv(in, 1, MPI_INT, previous, 4, world, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&address, &size);
}

/* Correct: rank 2's message can overtake rank 1's only if that was buffered. */
static void overtaking(void)
{
    if (rank == 1) {
        MPI_Send(&out, 1, MPI_INT, 0, 5, world);
        MPI_Send(&out, 1, MPI_INT, 2, 5, world);
    } else if (rank == 2) {
        MPI_Recv(in, 1, MPI_INT, 1, 5, world, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 0, 5, world);
    } else {
        int first = 1, is_there = 0;
        for (double end = MPI_Wtime() + 0.1; !is_there && MPI_Wtime() < end;)
            MPI_Iprobe(2, 5, world, &is_there, MPI_STATUS_IGNORE);
        first += is_there;
        MPI_Recv(in, 1, MPI_INT, first, 5, world, MPI_STATUS_IGNORE);
        MPI_Recv(in, 1, MPI_INT, 3 - first, 5, world, MPI_STATUS_IGNORE);
    }
}

/* Correct: without buffering the test would fail, and the receives would come before the wait. */
static void wait_after_test(void)
{
    MPI_Request first, second;
    int is_sent = 0, is_received = 0;
    MPI_Isend(&out, 1, MPI_INT, next, 7, world, &first);
    MPI_Isend(&out, 1, MPI_INT, next, 8, world, &second);
    while (!is_sent || !is_received) {
        if (!is_sent && MPI_Test(&second, &is_sent, MPI_STATUS_IGNORE) == MPI_SUCCESS && is_sent)
            MPI_Wait(&first, MPI_STATUS_IGNORE);
        for (int tag = 7; tag <= 8 && !is_received; tag++)
            MPI_Recv(in, 1, MPI_INT, previous, tag, world, MPI_STATUS_IGNORE);
        is_received = 1;
    }
}

/* Correct, and longer than the history. */
static void ping_pong(void)
{
    for (int i = 0; i < 6000 && rank == 0; i++)
        MPI_Sendrecv(&out, 1, MPI_INT, 0, 6, in, 1, MPI_INT, 0, 6, world, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    ping_pong();
    ring();
    tags_reversed();
    across_barrier();
    across_empty_broadcast();
    buffered();
    overtaking();
    wait_after_test();
    MPI_Finalize();
    (void)fputs("went on\n", stderr);
    return 0;
}
