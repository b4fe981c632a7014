// A test program that makes wrong calls, and checks that they fail.
#include "case.h"

static int cells[4];

static void send_with(int count)
{
    REQUIRE(MPI_Send(cells, count, MPI_INT, 0, 0, MPI_COMM_SELF) != MPI_SUCCESS);
}

static void provoke_errors(void)
{
    MPI_Request request;
    for (int count = -3; count < 0; count++)
        send_with(count);
    REQUIRE(MPI_Barrier(MPI_COMM_NULL) != MPI_SUCCESS);
    MPI_Isend(cells + 2, 2, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    REQUIRE(MPI_Recv(cells, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (scenario("accepted")) /* no library looks for this overlap */
        MPI_Sendrecv(cells, 2, MPI_INT, 0, 0, cells + 1, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
    for (int pass = 0; pass <= scenario("fatal"); pass++) {
        if (pass)
            MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
        provoke_errors();
    }
    if (scenario("abort"))
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Finalize();
    return 0;
}
