// ranks: 1
// skip@standard: MPICH crashes there on a null outcount, before the later findings
#include "case.h"

static int data[64], other[64];

static void ranks_and_tags(MPI_Comm comm)
{
    int flag, *bound;
    MPI_Message message;
    MPI_Comm_get_attr(comm, MPI_TAG_UB, &bound, &flag);
    if (fixed()) {
        MPI_Sendrecv(data, 1, MPI_INT, 0, *bound, other, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                     comm, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm);
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &flag, &message, MPI_STATUS_IGNORE);
        return;
    }
    // expect: invalid-argument "dest is 1, but must be a rank from 0 to 0, or MPI_PROC_NULL"
    MPI_Send(data, 1, MPI_INT, 1, 0, comm);
    // expect: invalid-argument "MPI_ANY_SOURCE"
    MPI_Ssend(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm);
    MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, comm); // expect: invalid-argument "(MPI_ANY_TAG)"
    MPI_Send(data, -1, MPI_INT, 0, -5, comm);         // expect: invalid-argument "tag is -5"
    MPI_Send(data, -1, MPI_INT, 0, 0, comm);          // expect: invalid-argument "count is -1"
    // expect: invalid-argument "source is 7"
    MPI_Recv(data, 1, MPI_INT, 7, 0, comm, MPI_STATUS_IGNORE);
    // expect: invalid-argument "recvtag is -9"
    MPI_Sendrecv(data, 1, MPI_INT, 0, 0, other, 1, MPI_INT, 0, -9, comm, MPI_STATUS_IGNORE);
    MPI_Iprobe(3, 0, comm, &flag, MPI_STATUS_IGNORE); // expect: invalid-argument "source is 3"
    if (*bound < 0x7fffffff) {
        // expect@mpich: invalid-argument "MPI_TAG_UB"
        MPI_Send(data, 1, MPI_INT, 0, *bound + 1, comm);
    }
}

static void pointers(MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int number;
    if (fixed()) {
        MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
        MPI_Testany(1, &request, &number, &number, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Irecv(data, 1, MPI_INT, 0, 0, comm, NULL); // expect: invalid-argument "request is a null"
    MPI_Wait(NULL, MPI_STATUS_IGNORE);             // expect: invalid-argument "request is a null"
    // expect: invalid-argument "flag is a null"
    MPI_Testall(1, &request, NULL, MPI_STATUSES_IGNORE);
    MPI_Waitany(1, &request, NULL, MPI_STATUS_IGNORE); // expect: invalid-argument "index is a null"
    // expect: invalid-argument "outcount is a null"
    MPI_Waitsome(1, &request, NULL, &number, MPI_STATUSES_IGNORE);
    MPI_Startall(-2, &request); // expect: invalid-argument "count is -2"
    MPI_Wait(&request, NULL);   // expect@mpich: invalid-argument "not MPI_STATUS_IGNORE"
    // expect: invalid-argument "status is MPI_STATUS_IGNORE"
    MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &number);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    ranks_and_tags(MPI_COMM_WORLD);
    pointers(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
