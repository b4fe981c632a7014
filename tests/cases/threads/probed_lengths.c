// flags: -fopenmp
// ranks: 1
// twin[alike,polled]: none
// Two tasks size their receives by a probe. That is harmless if it does not matter which message
// each gets. The team's other thread is kept away, so the second probe finds the second message.
#include "case.h"

#include <semaphore.h>

static int sent[2], received[2][2], probes = 1;

static void receive(int *buffer)
{
    int count;
    MPI_Status status;
    int probes_left = probes;
    probes = 1;
    do
        MPI_Probe(0, 0, MPI_COMM_WORLD, &status);
    while (--probes_left);
    MPI_Get_count(&status, MPI_INT, &count);
    // expect[different]: thread-level "another thread can take first"
    // expect[alike,polled]: thread-level warning "another thread can take first"
    MPI_Recv(buffer, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Request sends[2];
    sem_t done;
    sem_init(&done, 0, 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Isend(sent, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &sends[0]);
    MPI_Isend(sent, scenario("different") ? 1 : 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &sends[1]);
    if (scenario("polled"))
        probes = 1100; /* so many that the first task's last ones are not compared */
#pragma omp parallel num_threads(2)
    {
#pragma omp single nowait
        {
#pragma omp task
            receive(received[0]);
            if (fixed()) {
#pragma omp taskwait
            }
#pragma omp task
            receive(received[1]);
#pragma omp taskwait
            sem_post(&done);
            sem_post(&done);
        }
        sem_wait(&done);
    }
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Finalize();
    return 0;
}
