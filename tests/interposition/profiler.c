/* A profiling tool of the usual kind: it counts calls, keeps a communicator of its own, and sums
 * the counts over it at the end. */
#include <mpi.h>
#include <stdio.h>

static MPI_Comm own;
static long calls;

#define COUNTED(name, parameters, arguments)                                                       \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        calls++;                                                                                   \
        return PMPI_##name arguments;                                                              \
    }

COUNTED(Send, (const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm),
        (buf, count, type, dest, tag, comm))
COUNTED(Recv,
        (void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
         MPI_Status *status),
        (buf, count, type, source, tag, comm, status))
COUNTED(Irecv,
        (void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
         MPI_Request *request),
        (buf, count, type, source, tag, comm, request))
COUNTED(Wait, (MPI_Request * request, MPI_Status *status), (request, status))
COUNTED(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status),
        (source, tag, comm, status))
COUNTED(Barrier, (MPI_Comm comm), (comm))
COUNTED(Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm), (comm, newcomm))
COUNTED(Comm_free, (MPI_Comm * comm), (comm))

int MPI_Init(int *argc, char ***argv)
{
    int error = PMPI_Init(argc, argv);
    PMPI_Comm_dup(MPI_COMM_WORLD, &own);
    return error;
}

int MPI_Finalize(void)
{
    int rank;
    long total = 0;
    PMPI_Comm_rank(own, &rank);
    PMPI_Reduce(&calls, &total, 1, MPI_LONG, MPI_SUM, 0, own);
    if (rank == 0)
        printf("%ld calls\n", total);
    PMPI_Comm_free(&own);
    return PMPI_Finalize();
}
