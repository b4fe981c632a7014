// needs: mpi4
// ranks: 1 | 2
// Each rank keeps to itself. MPICH then starts no transport, and crashes if it is made to poll.
#include "case.h"

int main(void)
{
    MPI_Session session;
    MPI_Group self;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &self);
    MPI_Comm_create_from_group(self, "alone", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&self);

    int sent = 7, received = 0, sum = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send(&sent, 1, MPI_INT, 0, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&received, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Barrier(comm);
    REQUIRE(sum == sent);

    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return 0;
}
