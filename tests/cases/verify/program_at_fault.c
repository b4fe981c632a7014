// Data that the program itself spoils is never blamed on the library.
// options: --verify --watchpoints=no
#include "case.h"

enum { LONG = 100000 };

static int data[LONG], inbox[LONG];

int main(int argc, char **argv)
{
    int rank;
    MPI_Request request;
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        MPI_Isend(data, LONG, MPI_INT, 1, 0, comm, &request);
        data[LONG - 1] += !fixed();
        MPI_Barrier(comm);
        MPI_Barrier(comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // expect: buffer-in-use
    } else {
        MPI_Barrier(comm);
        MPI_Recv(inbox, LONG, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Barrier(comm);
    }

    MPI_Iallreduce(data, inbox, 4, MPI_INT, MPI_SUM, comm, &request);
    MPI_Barrier(comm);
    data[0] += rank == 0 && !fixed();
    MPI_Wait(&request, MPI_STATUS_IGNORE); // expect: buffer-in-use

    MPI_Ibcast(data, LONG, MPI_INT, 0, comm, &request);
    data[LONG - 1] += rank == 0 && !fixed();
    MPI_Wait(&request, MPI_STATUS_IGNORE); // expect: buffer-in-use

    data[0] = 5 + rank;
    // expect: collective-mismatch
    MPI_Allreduce(data, inbox, 1, MPI_INT, rank && !fixed() ? MPI_MIN : MPI_SUM, comm);
    MPI_Finalize();
    return 0;
}
