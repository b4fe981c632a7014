// The library runs out of handles long before MPI_Finalize.
// ranks: 1
// only: mpich
// needs[requests]: before-mpi5
// status: any
// skip[requests]@impi: it has room for more
// skip[requests]@mvapich: it has room for more
#include "case.h"

static void duplicate(void)
{
    MPI_Comm comm;
    // expect[communicators]: handle-leak "has run out of communicators"
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (fixed())
        MPI_Comm_free(&comm);
}

static void prepare_receive(void)
{
    MPI_Request request;
    // expect[requests]: handle-leak "has run out of requests"
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    if (fixed())
        MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; scenario("communicators") && step < (fixed() ? 3000 : 70000); step++)
        duplicate();
    for (int step = 0; scenario("requests") && step < 300000; step++)
        prepare_receive();
    MPI_Finalize();
    return 0;
}
