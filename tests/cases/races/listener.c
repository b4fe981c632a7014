// ranks: 3
// flags: -pthread
// options: --disable=potential-deadlock
/* A thread serves requests whenever they come, and the collectives of another mean nothing to it. */
#include "turns.h"

#include <pthread.h>

static MPI_Comm requests;

static void *listen_for_requests(void *unused)
{
    for (int count = 0, value; count < 4; count++) {
        MPI_Status status;
        MPI_Probe(MPI_ANY_SOURCE, 0, requests, &status);
        MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, 0, requests, MPI_STATUS_IGNORE);
        if (count == 1)
            give_turn("served");
    }
    return unused;
}

int main(int argc, char **argv)
{
    int provided, sum;
    pthread_t listener;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &requests);
    if (rank == 0)
        pthread_create(&listener, NULL, listen_for_requests, NULL);
    for (int step = 0; step < 2; step++) {
        if (rank > 0)
            MPI_Send(&step, 1, MPI_INT, 0, 0, requests);
        await_turn("served");
        MPI_Reduce(&step, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0)
            give_turn("reduced");
        await_turn("reduced");
    }
    if (rank == 0)
        pthread_join(listener, NULL);
    MPI_Comm_free(&requests);
    MPI_Finalize();
    return 0;
}
