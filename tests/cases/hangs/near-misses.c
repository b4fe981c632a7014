/* A message differs from its receive in one part of the envelope. */
// ranks: 3
// twin[communicator,source,destination,unreceived]: none
#include "case.h"

static bool errs(const char *tag)
{
    return scenario(tag) && !fixed();
}

int main(int argc, char **argv)
{
    int rank, data = 0;
    MPI_Comm world = MPI_COMM_WORLD, copy;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_dup(world, &copy);
    if (rank == 1) {
        // related[tag,communicator,source,destination]: the send that nearly fits
        // expect[unreceived]: unreceived-message "only the tag differs" "correct the tag"
        MPI_Isend(&data, 1, MPI_INT, errs("destination") ? 2 : 0, errs("tag") + errs("unreceived"),
                  errs("communicator") ? copy : world, &request);
    } else if (rank == 0) {
        // related: the receive that nearly fits
        // expect[unreceived]: pending-request
        MPI_Irecv(&data, 1, MPI_INT, errs("source") ? 2 : 1, 0, world, &request);
    }
    if (rank == 1 || (rank == 0 && !errs("unreceived")))
        // expect[tag]: deadlock "correct the tag" "rank 1 has gone on to MPI_Finalize"
        // expect[communicator]: deadlock "correct the communicator" "pending: MPI_Irecv"
        // expect[source]: deadlock "from rank 2, but rank 1 has sent one" "correct the source"
        // expect[destination]: deadlock "has sent one to rank 2" "correct the destination"
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    return 0;
}
