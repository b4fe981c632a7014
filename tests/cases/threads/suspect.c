// flags: -fopenmp
// env: OMP_WAIT_POLICY=passive
// ranks: 1
// ranks[collectives]: 2
// Calls that are never under way at once, and whose result still depends on which comes first.
#include "case.h"

#include <unistd.h>

static MPI_Info info;
static int values[2];

static void work(int index)
{
    if (scenario("setting")) {
        /* MPICH 4.0 can crash if two threads add keys at once. */
        usleep(index ? 0 : 200000);
        // expect[setting]: thread-level warning "to another value"
        MPI_Info_set(info, fixed() && index ? "other" : "key", index ? "one" : "zero");
    } else if (scenario("collectives")) {
        /* The two differ, but match each other if the ranks do take them in different orders. */
        MPI_Datatype type = index && !fixed() ? MPI_FLOAT : MPI_INT;
#pragma omp critical
        // allow[collectives]: thread-level warning consequence "another order on each rank"
        // expect[collectives]: thread-level warning "another order on each rank"
        MPI_Bcast(values, 0, type, 0, MPI_COMM_WORLD);
    } else if (fixed()) { // NOLINT(bugprone-branch-clone): the locks differ
#pragma omp critical
        {
            MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(&values[index], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    } else {
#pragma omp critical
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp critical
        /* Both messages have one length, so the program may not care which it gets. */
        // expect[probe]: thread-level warning "another thread can take first"
        MPI_Recv(&values[index], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Request sends[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Info_create(&info);
    for (int index = 0; scenario("probe") && index < 2; index++)
        MPI_Isend(&provided, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &sends[index]);
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        work(0);
#pragma omp section
        work(1);
    }
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Info_free(&info);
    MPI_Finalize();
    return 0;
}
