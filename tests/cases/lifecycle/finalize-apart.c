// One rank finalizes well after the other, over TCP, while freed handles are in quarantine.
// options: --level=local | --level=full
// env: OMPI_MCA_btl=self,tcp UCX_TLS=self,tcp UCX_NET_DEVICES=lo MPIR_CVAR_NOLOCAL=1
// timeout: 40
// MVAPICH's MPI_Init fails over UCX's TCP.
// env@mvapich: MPIR_CVAR_NOLOCAL=1
#include "case.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, got;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_free(&comm);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_free(&type);
    MPI_Irecv(&got, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    usleep(rank == 0 ? 1000000 : 2000000);
    MPI_Finalize();
    return 0;
}
