// The commonest calls take a short cut once their datatype has been used. Here an argument goes bad
// only after many good calls from the same line.
// ranks: 1
// options: --halt-on-error --level=local
// scenarios: correct
// twin: none
#include "case.h"

enum { ROUNDS = 1000 };

static int rounds_done;

static bool spoils(const char *name)
{
    return rounds_done == ROUNDS && scenario(name);
}

int main(int argc, char **argv)
{
    MPI_Comm comm, freed;
    MPI_Request request;
    double in = 0, out = 1;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &freed);
    for (; rounds_done <= ROUNDS; rounds_done++) {
        MPI_Comm stale = freed;
        if (spoils("freed"))
            MPI_Comm_free(&freed);
        MPI_Comm_size(stale, &size);                        // expect[freed]: freed-handle
        MPI_Comm_size(comm, spoils("null") ? NULL : &size); // expect[null]: invalid-argument "null"

        // expect[source]: invalid-argument "source is 1"
        MPI_Irecv(&in, 1, MPI_DOUBLE, spoils("source"), 0, comm, &request);
        // expect[tag]: invalid-argument "MPI_ANY_TAG"
        // expect[count]: invalid-argument "count is -1"
        MPI_Send(&out, spoils("count") ? -1 : 1, MPI_DOUBLE, 0, spoils("tag") ? MPI_ANY_TAG : 0,
                 comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);

        void *result = spoils("in-place") ? MPI_IN_PLACE : spoils("alias") ? (void *)&out : &in;
        // expect[in-place]: invalid-argument "only sendbuf"
        // expect[alias]: buffer-alias
        // expect[operation]: invalid-reduction "MPI_BAND"
        MPI_Allreduce(&out, result, 1, MPI_DOUBLE, spoils("operation") ? MPI_BAND : MPI_SUM, comm);
        MPI_Allreduce(MPI_IN_PLACE, &in, 1, MPI_DOUBLE, MPI_MAX, comm);
        REQUIRE(in == 1);
    }
    MPI_Comm_free(&freed);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
