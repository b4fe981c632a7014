// Threads share an epoch, and meet other ranks' threads on communicators of their own.
// flags: -pthread
#include "fixture.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 30 };

static MPI_Comm comms[THREADS];

static void *work(void *argument)
{
    int number = (int)((MPI_Comm *)argument - comms);
    for (int round = 0; round < ROUNDS; round++) {
        int value = round;
        if (round % 2 == rank)
            PUT(&value, 1, number);
        MPI_Win_flush(1, win);
        MPI_Barrier(comms[number]);
        value = -1;
        GET(&value, 1, number);
        /* MPICH 4.0 on UCX leaves a get out of a local flush if another thread has put since. */
        MPI_Win_flush_all(win);
        REQUIRE(value == round);
        MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, 0, NULL, 0, MPI_INT, 1 - rank, 0, comms[number],
                     MPI_STATUS_IGNORE);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_window();
    MPI_Win_lock_all(0, win);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &comms[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    barrier();
    PUT(&one, 1, fixed() ? 8 + rank : 8); // expect: rma-race
    MPI_Win_unlock_all(win);
    return finish();
}
