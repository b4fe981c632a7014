// One thread has the pending buffers to itself for a while. Then others join it.
// ranks: 1
// flags: -pthread
// options: --level=local
#include "columns.h"

#include <pthread.h>
#include <stdint.h>

enum { THREADS = 3, STEPS = 400 };

static int matrices[THREADS][SIDE][SIDE], numbers[SIDE][THREADS], data[SIDE], standing;
static MPI_Datatype column;

static void *exchange(void *argument)
{
    int own = (int)(intptr_t)argument;
    MPI_Request requests[2 * SIDE];
    for (int step = 0; step < STEPS; step++) {
        bool is_wrong = own == 1 && step == STEPS - 1 && !fixed();
        for (int i = 0; i < SIDE; i++) {
            MPI_Irecv(&matrices[own][0][i], 1, column, 0, own, MPI_COMM_SELF, &requests[2 * i]);
            // expect: buffer-overlap
            MPI_Irecv(is_wrong && i == 0 ? &standing : &numbers[i][own], 1, MPI_INT, 0, own,
                      MPI_COMM_SELF, &requests[2 * i + 1]);
        }
        for (int i = 0; i < 2 * SIDE; i++)
            MPI_Send(data, i % 2 ? 1 : SIDE, MPI_INT, 0, own, MPI_COMM_SELF);
        MPI_Waitall(2 * SIDE, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    REQUIRE(provided == MPI_THREAD_MULTIPLE);
    column = column_type(1);
    exchange(0);
    MPI_Request request;
    MPI_Irecv(&standing, 1, MPI_INT, 0, THREADS, MPI_COMM_SELF, &request);
    pthread_t threads[THREADS];
    for (intptr_t i = 1; i < THREADS; i++)
        pthread_create(&threads[i], NULL, exchange, (void *)i);
    exchange(0);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Send(data, 1, MPI_INT, 0, THREADS, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&column);
    MPI_Finalize();
    return 0;
}
