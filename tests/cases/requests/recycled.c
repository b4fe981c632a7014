// The record of a request is reused, with part of its descriptor. What is said of a request must
// not stem from the many before it.
// options: --level=local | --level=full
#include "case.h"

enum { ROUNDS = 1000 };

int main(int argc, char **argv)
{
    int rank, in[2], out[2] = {0};
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round <= ROUNDS; round++) {
        MPI_Comm comm = MPI_COMM_WORLD;
        MPI_Datatype type = MPI_INT;
        bool has_own_objects = round % 100 == 50, is_wrong = round == ROUNDS && !fixed();
        if (has_own_objects) {
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
            MPI_Type_contiguous(2, MPI_INT, &type);
            MPI_Type_commit(&type);
        }
        MPI_Irecv(in, 1, type, 1 - rank, round, comm, &requests[0]);
        MPI_Issend(out, 1, type, 1 - rank, round, comm, &requests[1]);
        if (has_own_objects) {
            MPI_Type_free(&type);
            MPI_Comm_free(&comm);
        }
        if (is_wrong && rank == 0)
            MPI_Request_free(&requests[0]); // expect: request-misuse warning "active receive"
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
