// Two threads wait for one request, which one of them has in an array that it has tested before.
// flags: -pthread
// options: --halt-on-error
// The later wait is reported. The sleeps choose which that is, unless the machine is very busy.
// expect-anywhere[array-first,array-second]: thread-level "another thread is waiting"
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { COUNT = 40, SHARED = 25 };

static MPI_Request requests[COUNT], other;
static int values[COUNT + 1];
static sem_t has_tested;

static void *wait_for_array(void *unused)
{
    int index, is_done;
    for (int round = 0; round < 100; round++)
        MPI_Testany(COUNT, requests, &index, &is_done, MPI_STATUS_IGNORE);
    sem_post(&has_tested);
    usleep(scenario("array-second") ? 1000000 : 0);
    MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
    return unused;
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        for (int tag = 0; tag <= COUNT; tag++)
            MPI_Irecv(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD,
                      tag < COUNT ? &requests[tag] : &other);
        MPI_Request mine = fixed() ? other : requests[SHARED];
        sem_init(&has_tested, 0, 0);
        pthread_create(&thread, NULL, wait_for_array, NULL);
        sem_wait(&has_tested);
        usleep(500000);
        MPI_Wait(&mine, MPI_STATUS_IGNORE);
        pthread_join(thread, NULL);
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    } else {
        fixed() ? usleep(1200000) : pause();
        for (int tag = 0; tag <= COUNT; tag++)
            MPI_Send(&rank, 1, MPI_INT, 0, tag, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
