/* One late step of a long loop depends on buffering, at places that the other steps use too. */
// ranks: 2
// ranks[ring]: 3
#include "case.h"

static int out, in, rank, size;
static const MPI_Comm world = MPI_COMM_WORLD;

/* The ranks take turns to receive first. In the bad step none does. */
static void pass_round(int step, int is_bad)
{
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int receives_first = step % size == rank && !is_bad;
    for (int half = 0; half < 2; half++) {
        if (half == receives_first)
            // expect[pair,ring,pending,wildcards]: potential-deadlock
            MPI_Send(&out, 1, MPI_INT, next, 0, world);
        else
            MPI_Recv(&in, 1, MPI_INT, previous, 0, world, MPI_STATUS_IGNORE);
    }
}

/* This cycle is real, but is reported only if it is judged while the wildcard is still pending.
 * Either way it must not hide the later one. */
static void cross_with_wildcards(void)
{
    for (int step = 0; step < 3000; step++) {
        int last;
        MPI_Request request;
        MPI_Irecv(&last, 1, MPI_INT, MPI_ANY_SOURCE, 3, world, &request);
        MPI_Send(&out, 1, MPI_INT, !rank, 2, world); // allow: potential-deadlock "tag 2"
        MPI_Recv(&in, 1, MPI_INT, !rank, 2, world, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, !rank, 3, world);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int early;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    if (scenario("pending")) {
        MPI_Irecv(&early, 1, MPI_INT, !rank, 1, world, &request);
        MPI_Send(&out, 1, MPI_INT, !rank, 1, world);
    }
    if (scenario("wildcards") && !fixed())
        cross_with_wildcards();
    int steps = scenario("ring") ? 4000 : 8000;
    for (int step = 0; step < steps; step++)
        pass_round(step, step == steps / 2 && !fixed());
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
