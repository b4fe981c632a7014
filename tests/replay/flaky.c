/* Ranks from 1 on send to rank 0, which assumes that rank 1 is first. The first run in a folder
 * sees to that; with the argument "late", rank 1 is sure to be last instead. */
#include "case.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int receive(int source, int tag)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE); // wildcard
    return value;
}

static void note(const char *name, int value)
{
    FILE *file = fopen(name, "a");
    fprintf(file, "%d\n", value);
    fclose(file);
}

static void *gather_in_thread(void *order)
{
    int tag = *(int *)order, first = receive(MPI_ANY_SOURCE, tag);
    *(int *)order = 10 * first + receive(MPI_ANY_SOURCE, tag);
    return NULL;
}

static int collect(int size)
{
    bool has_run = access("received", F_OK) == 0;
    int first = 0, limit = 1;
    MPI_Request request;
    if (scenario("pending")) { /* it matches, but the job does not get as far as the wait */
        MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        usleep(100000);
        receive(2, 0);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return 0;
    }
    if (scenario("threads")) {
        pthread_t thread;
        int orders[2] = {0, 1};
        pthread_create(&thread, NULL, gather_in_thread, &orders[1]);
        gather_in_thread(&orders[0]);
        pthread_join(thread, NULL);
        printf("orders %d %d\n", orders[0], orders[1]);
        return 0;
    }
    int order = first = receive(MPI_ANY_SOURCE, 0);
    note("received", first);
    for (int rank = 2; rank < size; rank++)
        order = 10 * order + receive(scenario("deadlock") ? 2 : MPI_ANY_SOURCE, 0);
    note("orders", order);
    printf("order %d\n", order);
    fflush(stdout);
    if (scenario("crash") && first != 1)
        raise(SIGSEGV);
    if (scenario("input"))
        REQUIRE((limit = getchar() - '0') >= 0);
    return 3 * ((scenario("input") && first > limit) || (scenario("once") && has_run));
}

/* With "dependent", rank 1 sends only after rank 0 has had rank 2's message. */
static void send(int rank)
{
    bool is_late = rank == 1 ? scenario("late") : !scenario("late");
    if (scenario("pending") && is_late)
        usleep(50000);
    else if (scenario("threads") && is_late)
        usleep(200000);
    while (is_late && !scenario("pending") && !scenario("threads") && !scenario("paused") &&
           access("received", F_OK) != 0)
        usleep(1000);
    if (scenario("paused") && rank == 2) {
        note("stopped", getpid());
        raise(SIGSTOP);
    }
    if (scenario("dependent") && rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    for (int tag = 0; tag <= scenario("threads"); tag++)
        MPI_Send(&rank, 1, MPI_INT, 0, tag, WORLD);
}

int main(int argc, char **argv)
{
    int rank, size, level, status = 0;
    MPI_Init_thread(&argc, &argv, scenario("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (rank == 0 && scenario("dependent")) {
        receive(MPI_ANY_SOURCE, 0);
        note("received", 0);
        MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD);
        printf("second %d\n", receive(MPI_ANY_SOURCE, 0));
    } else if (rank == 0) {
        status = collect(size);
    } else {
        send(rank);
    }
    MPI_Finalize();
    return status;
}
