/* Nothing that comes before a mismatch may stop the matching. */
// ranks: 2
#include "case.h"

#include <string.h>

static int numbers[2];
static const MPI_Comm world = MPI_COMM_WORLD;

/* A library sets only some fields of a status, and the others keep these bits. */
static MPI_Status *unset(MPI_Status *status)
{
    return memset(status, 0xff, sizeof *status);
}

static void probe_and_receive(void)
{
    MPI_Status status;
    MPI_Message message;
    MPI_Request request;
    for (int is_there = 0; !is_there;)
        MPI_Improbe(0, 0, world, &is_there, &message, unset(&status));
    MPI_Imrecv(numbers, 2, MPI_INT, &message, &request);
    MPI_Wait(&request, unset(&status));
    MPI_Mprobe(MPI_ANY_SOURCE, 0, world, &message, unset(&status));
    MPI_Mrecv(numbers, 2, MPI_INT, &message, unset(&status));
}

static void cancel(void)
{
    MPI_Status status;
    MPI_Request request;
    MPI_Irecv(numbers, 2, MPI_INT, 0, 9, world, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, unset(&status));
}

static void be_refused(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    // expect[refused]: invalid-argument
    REQUIRE(MPI_Irecv(numbers, -1, MPI_INT, 0, 0, world, &request) != MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Send(numbers, 2, MPI_INT, 1, 0, world);
        return MPI_Finalize();
    }
    if (scenario("cancelled"))
        cancel();
    if (scenario("refused") && !fixed())
        be_refused();
    if (scenario("probed"))
        probe_and_receive();
    for (int i = 0; i < 2 && !scenario("probed"); i++)
        MPI_Recv(numbers, 2, MPI_INT, 0, 0, world, unset(&status));
    float reals[2];
    if (fixed())
        MPI_Recv(numbers, 2, MPI_INT, 0, 0, world, &status);
    else
        // expect[probed,cancelled,refused]: type-mismatch
        MPI_Recv(reals, 2, MPI_FLOAT, 0, 0, world, &status);
    return MPI_Finalize();
}
