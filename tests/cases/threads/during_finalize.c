// flags: -pthread
// options: --halt-on-error
// scenarios: call finalize
// A thread calls MPI while its rank's main thread waits in MPI_Finalize for the other rank.
#include "case.h"

#include <pthread.h>
#include <unistd.h>

static void *come_late(void *unused)
{
    int is_found;
    usleep(fixed() ? 0 : 500000);
    if (scenario("finalize") && !fixed())
        MPI_Finalize(); // expect-anywhere[finalize,call]: thread-level
    else
        MPI_Iprobe(1, 0, MPI_COMM_WORLD, &is_found, MPI_STATUS_IGNORE);
    return unused;
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        pthread_create(&thread, NULL, come_late, NULL);
    if (rank == 0 && fixed())
        pthread_join(thread, NULL);
    if (rank == 1 && !fixed())
        sleep(30);
    MPI_Finalize();
    return 0;
}
