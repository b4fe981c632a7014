// ranks: 3
// ranks[wildcard]: 6
// twin[large,tag,wildcard,any,all,communicators,finalized,probe,nonblocking,leaders]: none
#include "case.h"

enum { LARGE = 1 << 18 };
static int out[LARGE], in[LARGE], rank, next, previous;
static const MPI_Comm world = MPI_COMM_WORLD;

static void ring(void)
{
    if (fixed() && rank == 0)
        MPI_Send(out, 1, MPI_INT, next, 0, world);
    // expect[ring]: deadlock "0 -> 2 -> 1 -> 0" "rank 1 waits in MPI_Recv for rank 0" ranks=0,1,2
    MPI_Recv(in, 1, MPI_INT, previous, 0, world, MPI_STATUS_IGNORE);
    if (rank != 0 || !fixed())
        MPI_Send(out, 1, MPI_INT, next, 0, world);
}

static void large(void)
{
    // expect[large]@impi: potential-deadlock "the library buffers the message"
    // expect[large]@!impi: deadlock "for rank 1 to receive its message" "a message from rank 2"
    MPI_Send(out, LARGE, MPI_INT, next, 0, world);
    MPI_Recv(in, LARGE, MPI_INT, previous, 0, world, MPI_STATUS_IGNORE);
}

static void wrong_tag(void)
{
    if (rank == 1)
        MPI_Send(out, 1, MPI_INT, 0, 4, world);
    if (rank == 0)
        // expect[tag]: deadlock "a message from rank 1 with tag 4 on MPI_COMM_WORLD is waiting"
        MPI_Recv(in, 1, MPI_INT, 1, 3, world, MPI_STATUS_IGNORE);
    MPI_Barrier(world);
}

static void wait_for_two(void)
{
    MPI_Request requests[6];
    int index;
    for (int i = 0; i < 6; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, i % 2 ? next : previous, i, world, &requests[i]);
    if (scenario("any"))
        MPI_Waitany(6, requests, &index, MPI_STATUS_IGNORE); // expect[any]: deadlock ranks=0,1,2
    while (rank == 2)
        MPI_Wtime(); /* it may yet send, but that would not be enough */
    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE); // expect[all]: deadlock ranks=0,1
}

static void crossed_communicators(void)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(world, &copy);
    if (scenario("nonblocking") && rank != 1) {
        MPI_Ibarrier(copy, &request);
        // expect[nonblocking]: deadlock "for rank 1 to call MPI_Ibarrier"
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    // expect[communicators]: deadlock "(from MPI_Comm_dup)" "to call MPI_Barrier on MPI_COMM_WORLD"
    MPI_Barrier(rank == 1 ? world : copy);
}

static void leaders_with_different_tags(void)
{
    MPI_Comm side, both;
    MPI_Comm_split(world, rank == 0, 0, &side);
    // expect[leaders]: deadlock "for rank 1 to call it as the remote leader, with tag 0" ranks=0,1
    MPI_Intercomm_create(side, 0, world, rank == 0, rank, &both);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    if (scenario("ring"))
        ring();
    if (scenario("large"))
        large();
    if (scenario("tag"))
        wrong_tag();
    if (scenario("any") || scenario("all"))
        wait_for_two();
    if (scenario("communicators") || scenario("nonblocking"))
        crossed_communicators();
    if (scenario("leaders"))
        leaders_with_different_tags();
    if (scenario("wildcard"))
        // expect[wildcard]: deadlock "for any rank to send" ranks=0,1,2,3,4,5
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
    if (scenario("finalized") && rank == 2)
        MPI_Ssend(out, 1, MPI_INT, 0, 0, world); // expect[finalized]: deadlock "in MPI_Finalize"
    if (scenario("probe") && rank == 1)
        MPI_Probe(1, 0, world, MPI_STATUS_IGNORE); // expect[probe]: deadlock "waits for itself"
    MPI_Finalize();
    return 0;
}
