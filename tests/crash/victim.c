/* Ends in the way that its argument names. */
#define _GNU_SOURCE
#include "case.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static int *volatile nowhere;
static sem_t holds_loader_lock;

static int stay(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    sem_post(&holds_loader_lock);
    for (;;)
        pause();
    return 0;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(stay, NULL);
    return unused;
}

static void abort_job(int number)
{
    MPI_Abort(MPI_COMM_WORLD, number); // NOLINT(bugprone-signal-handler,cert-*): PETSc does this
}

static void announce(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "ready-%d", rank);
    fclose(fopen(name, "w"));
}

static void compute_forever(int rank)
{
    announce(rank);
    for (;;)
        pause();
}

static void wait_forever(int rank)
{
    int value;
    announce(rank);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (scenario("abort-on-term"))
        signal(SIGTERM, abort_job);
    if (scenario("abort-on-segv")) {
        char name[MPI_MAX_PROCESSOR_NAME];
        signal(SIGSEGV, abort_job);
        MPI_Get_processor_name(name, (int *)"read-only");
    }
    if (scenario("many-calls"))
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 3, NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    for (int round = 0, has_come; scenario("many-calls") && round < 200; round++) {
        MPI_Wtime();
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Iprobe(MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (scenario("loader-lock")) {
        pthread_t thread;
        sem_init(&holds_loader_lock, 0, 0);
        pthread_create(&thread, NULL, hold_loader_lock, NULL);
        sem_wait(&holds_loader_lock);
    }
    if (rank == 0 && scenario("segv"))
        *nowhere = 1;
    if (rank == 0 && scenario("hang"))
        compute_forever(rank);
    if (rank > 0 && !scenario("finish"))
        wait_forever(rank);
    MPI_Finalize();
    return 0;
}
