// Rank 0 takes a message of rank 1 with a wildcard, and then one of rank 2 by name. Each pattern
// orders the two in another way, and does nothing else that would.
// ranks: 4
// flags: -pthread
// options: --disable=potential-deadlock
// scenarios: window threads
#include "turns.h"

#include <pthread.h>

#define IGNORE MPI_STATUS_IGNORE

static int value;

/* Macros, so that each pattern has call sites of its own. */
#define FIRST(comm)                                                                                \
    if (rank == 0)                                                                                 \
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, IGNORE);                             \
    else if (rank == 1)                                                                            \
    MPI_Send(&rank, 1, MPI_INT, 0, 0, comm)
#define SECOND(comm)                                                                               \
    if (rank == 0)                                                                                 \
        MPI_Recv(&value, 1, MPI_INT, 2, 0, comm, IGNORE);                                          \
    else if (rank == 2)                                                                            \
    MPI_Send(&rank, 1, MPI_INT, 0, 0, comm)

static void signal_from(int from, int to, MPI_Comm comm)
{
    int signal = 0;
    if (rank == from)
        MPI_Send(&signal, 1, MPI_INT, to, 1, comm);
    if (rank == to)
        MPI_Recv(&signal, 1, MPI_INT, from, 1, comm, IGNORE);
}

/* It comes first, so that ranks 2 and 3 know of no wildcard when they meet. */
static void by_a_part_of_the_job(MPI_Comm comm)
{
    MPI_Comm half;
    MPI_Comm_split(comm, rank / 2, rank, &half);
    FIRST(comm);
    signal_from(0, 3, comm);
    MPI_Barrier(half);
    MPI_Comm_free(&half);
    SECOND(comm);
}

static void by_a_probe(MPI_Comm comm)
{
    int signal = 0;
    FIRST(comm);
    if (rank == 0)
        MPI_Send(&signal, 1, MPI_INT, 2, 1, comm);
    if (rank == 2)
        MPI_Probe(0, 1, comm, IGNORE);
    SECOND(comm);
    if (rank == 2)
        MPI_Recv(&signal, 1, MPI_INT, 0, 1, comm, IGNORE);
}

static void by_a_late_matched_receive(MPI_Comm comm)
{
    int signal = 0;
    MPI_Message message;
    if (rank == 0)
        MPI_Mprobe(2, 1, comm, &message, IGNORE);
    FIRST(comm);
    if (rank == 0)
        MPI_Mrecv(&signal, 1, MPI_INT, &message, IGNORE);
    if (rank == 2)
        MPI_Ssend(&signal, 1, MPI_INT, 0, 1, comm);
    SECOND(comm);
}

/* Rank 0 completes nothing until both messages are there. */
static void by_a_synchronous_send(MPI_Comm comm)
{
    int first;
    MPI_Request request;
    if (rank == 0) {
        MPI_Recv_init(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
        MPI_Start(&request);
    } else if (rank == 1) {
        MPI_Ssend(&rank, 1, MPI_INT, 0, 0, comm);
    }
    signal_from(1, 2, comm);
    SECOND(comm);
    if (rank == 0) {
        MPI_Wait(&request, IGNORE);
        MPI_Request_free(&request);
    }
}

static void by_an_intercommunicator(MPI_Comm comm)
{
    MPI_Comm half, inter;
    MPI_Comm_split(comm, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, comm, rank < 2 ? 2 : 0, 7, &inter);
    FIRST(comm);
    MPI_Barrier(inter);
    SECOND(comm);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void by_making_a_communicator(MPI_Comm comm)
{
    MPI_Group all, pair;
    MPI_Comm made;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 2, (int[]){0, 2}, &pair);
    FIRST(comm);
    if (rank % 2 == 0) {
        MPI_Comm_create_group(comm, pair, 0, &made);
        MPI_Comm_free(&made);
    }
    SECOND(comm);
    MPI_Group_free(&pair);
    MPI_Group_free(&all);
}

static void by_a_nonblocking_collective(MPI_Comm comm)
{
    int sum;
    MPI_Request request;
    FIRST(comm);
    MPI_Ireduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 3, comm, &request);
    MPI_Wait(&request, IGNORE);
    signal_from(3, 2, comm);
    SECOND(comm);
}

/* The history of rank 2 no longer has the signal when it is asked. */
static void long_ago(MPI_Comm comm)
{
    FIRST(comm);
    signal_from(0, 2, comm);
    for (int step = 0, data = 0; step < 5000 && rank == 2; step++)
        MPI_Sendrecv_replace(&data, 1, MPI_INT, 2, 3, 2, 3, comm, IGNORE);
    SECOND(comm);
}

static void by_a_window(MPI_Comm comm)
{
    int *flag, one = 1, seen = 0;
    MPI_Win window;
    MPI_Win_allocate(sizeof *flag, 1, MPI_INFO_NULL, comm, &flag, &window);
    *flag = 0;
    MPI_Barrier(comm);
    MPI_Win_lock_all(0, window);
    FIRST(comm);
    if (rank == 0)
        MPI_Accumulate(&one, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_REPLACE, window);
    while (rank == 2 && !seen) {
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, 2, 0, MPI_NO_OP, window);
        MPI_Win_flush(2, window);
        MPI_Iprobe(0, 9, comm, &one, IGNORE);
    }
    MPI_Win_unlock_all(window);
    SECOND(comm);
    MPI_Win_free(&window);
}

static void *take_signal(void *comm)
{
    signal_from(0, 2, *(MPI_Comm *)comm);
    return NULL;
}

static void by_another_thread(MPI_Comm comm)
{
    pthread_t thread;
    FIRST(comm);
    pthread_create(&thread, NULL, take_signal, &comm);
    pthread_join(thread, NULL);
    SECOND(comm);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, scenario("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &level);
    run_patterns((void (*const[])(MPI_Comm)){
        by_a_part_of_the_job, by_a_probe, by_a_late_matched_receive, by_a_synchronous_send,
        by_an_intercommunicator, by_making_a_communicator, by_a_nonblocking_collective, long_ago,
        scenario("threads") ? by_another_thread : by_a_window, NULL});
    MPI_Finalize();
    return 0;
}
