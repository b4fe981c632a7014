/* A message stays unreceived for more steps than the simulation keeps. The report says so, and the
 * steps after it are still judged. */
// ranks: 2
// stderr: its simulation fell too far behind
#include "case.h"

int main(int argc, char **argv)
{
    int rank, out = 0, in;
    const MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (rank == 0) {
        MPI_Send(&out, 1, MPI_INT, 1, 0, world);
        for (int step = 0; step < 80000; step++)
            MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 1, 1, world);
    } else {
        for (int is_there = 0; !is_there;)
            MPI_Iprobe(0, 1, world, &is_there, MPI_STATUS_IGNORE);
        for (int tag = 0; tag < 2; tag++)
            MPI_Recv(&in, 1, MPI_INT, 0, tag, world, MPI_STATUS_IGNORE);
    }
    int receives_first = fixed() && rank == 0;
    if (receives_first)
        MPI_Recv(&in, 1, MPI_INT, !rank, 2, world, MPI_STATUS_IGNORE);
    MPI_Send(&out, 1, MPI_INT, !rank, 2, world); // expect: potential-deadlock
    if (!receives_first)
        MPI_Recv(&in, 1, MPI_INT, !rank, 2, world, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
