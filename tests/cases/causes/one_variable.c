// A wait for a request that was never stored shows where the requests went instead.
// ranks: 1
// status: any
#include "case.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int in[2];
    MPI_Request *requests = malloc(2 * sizeof *requests);
    for (int i = 0; i < 2; i++)
        // related: the handle of this request was overwritten
        MPI_Irecv(&in[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[fixed() ? i : 0]);
    for (int i = 0; i < 2; i++)
        MPI_Send(&i, 1, MPI_INT, 0, i, MPI_COMM_SELF);
    // allow: pending-request
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE); // expect: invalid-handle "never written"
    free(requests);
    MPI_Finalize();
    return 0;
}
