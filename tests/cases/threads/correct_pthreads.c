// flags: -O2 -pthread
// scenarios: serialized
// Correct ways in which threads share MPI, by orders that a preload sees and by others.
#include "case.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 4, COUNT = 4 };

static int rank, peer, shared[COUNT];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphores[THREADS];
static int pipes[THREADS][2], locked_turn;
static atomic_int turn;
static MPI_Comm comms[THREADS];

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    turn = locked_turn = 0;
    for (long index = 1; index < THREADS; index++)
        pthread_create(&threads[index], NULL, work, (void *)index);
    work(NULL);
    for (int index = 1; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

/* Everything that needs an order. Each turn frees the datatype that the one before has used. */
static void take_turn(int number)
{
    static MPI_Datatype type = MPI_DATATYPE_NULL;
    static MPI_Request request;
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_free(&type);
    MPI_Type_contiguous(COUNT, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (number % 2)
        MPI_Bcast(shared, 1, type, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(MPI_IN_PLACE, shared, COUNT, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    int sent = number;
    MPI_Isend(&sent, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Probe(peer, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(shared, 1, type, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(shared[0] == number);
    if (number == THREADS * ROUNDS - 1)
        MPI_Type_free(&type);
}

#define EACH_TURN(number, index)                                                                   \
    for (int(number) = (int)(long)(index); (number) < THREADS * ROUNDS; (number) += THREADS)

static void *by_atomic(void *index)
{
    EACH_TURN(number, index)
    {
        while (atomic_load(&turn) != number)
            sched_yield();
        take_turn(number);
        atomic_store(&turn, number + 1);
    }
    return NULL;
}

static void *by_condition(void *index)
{
    EACH_TURN(number, index)
    {
        pthread_mutex_lock(&mutex);
        while (locked_turn != number)
            pthread_cond_wait(&condition, &mutex);
        take_turn(number);
        locked_turn++;
        pthread_cond_broadcast(&condition);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *by_polled_lock(void *index)
{
    for (int number = (int)(long)index; number < THREADS * ROUNDS; usleep(100)) {
        pthread_mutex_lock(&mutex);
        if (locked_turn == number) {
            take_turn(locked_turn++);
            number += THREADS;
        }
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *by_semaphore(void *index)
{
    EACH_TURN(number, index)
    {
        if (number > 0)
            sem_wait(&semaphores[number % THREADS]);
        take_turn(number);
        sem_post(&semaphores[(number + 1) % THREADS]);
    }
    return NULL;
}

static void *by_pipe(void *index)
{
    char token = 0;
    EACH_TURN(number, index)
    {
        REQUIRE(number == 0 || read(pipes[number % THREADS][0], &token, 1) == 1);
        take_turn(number);
        REQUIRE(write(pipes[(number + 1) % THREADS][1], &token, 1) == 1);
    }
    return NULL;
}

static void *by_barrier(void *index)
{
    for (int number = 0; number < THREADS * ROUNDS; number++) {
        if (number % THREADS == (long)index)
            take_turn(number);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

/* Each thread gets the same handles and heap blocks in turn, and completed requests share a value.
 */
static void *under_one_lock(void *index)
{
    for (int round = 0; round < ROUNDS; round++) {
        int *buffer = calloc(COUNT, sizeof *buffer);
        MPI_Request request;
        pthread_mutex_lock(&mutex);
        MPI_Isend(buffer, COUNT, MPI_INT, peer, 1, MPI_COMM_WORLD, &request);
        MPI_Probe(peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(shared, COUNT, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Bcast(buffer, COUNT, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        pthread_mutex_unlock(&mutex);
        free(buffer);
    }
    return index;
}

static void *by_message(void *index)
{
    EACH_TURN(number, index)
    {
        if (number > 0)
            MPI_Recv(NULL, 0, MPI_INT, 0, number, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        take_turn(number);
        if (number + 1 < THREADS * ROUNDS)
            MPI_Send(NULL, 0, MPI_INT, 0, number + 1, MPI_COMM_SELF);
    }
    return NULL;
}

static void *each_for_itself(void *index)
{
    static int columns[COUNT][THREADS];
    int own = (int)(long)index, size;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Group group;
        MPI_Datatype column;
        MPI_Message message;
        MPI_Request *requests = malloc(2 * sizeof *requests);
        int *buffer = malloc(sizeof shared);
        MPI_Comm_group(MPI_COMM_WORLD, &group);
        MPI_Group_size(group, &size);
        MPI_Group_free(&group);
        MPI_Type_vector(COUNT, 1, THREADS, MPI_INT, &column);
        MPI_Type_commit(&column);
        MPI_Isend(shared, COUNT, MPI_INT, peer, own, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(shared, COUNT, MPI_INT, peer, THREADS, MPI_COMM_WORLD, &requests[1]);
        MPI_Probe(peer, own, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&columns[0][own], 1, column, peer, own, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Mprobe(peer, THREADS, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(buffer, COUNT, MPI_INT, &message, MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Type_free(&column);
        MPI_Allreduce(shared, buffer, COUNT, MPI_INT, MPI_MAX, comms[own]);
        free(buffer);
        free(requests);
    }
    return NULL;
}

/* The first thread completes the requests of the others. */
static void *with_progress_thread(void *index)
{
    static MPI_Request requests[THREADS];
    static atomic_bool is_posted[THREADS];
    int own = (int)(long)index, value = 0;
    for (int round = 0; own && round < ROUNDS; round++) {
        MPI_Irecv(&value, 1, MPI_INT, peer, own, MPI_COMM_WORLD, &requests[own]);
        is_posted[own] = true;
        MPI_Send(&rank, 1, MPI_INT, peer, own, MPI_COMM_WORLD);
        while (is_posted[own])
            sched_yield();
        REQUIRE(value == peer);
    }
    for (int left = (THREADS - 1) * ROUNDS, at = 0; !own && left > 0; at = (at + 1) % THREADS) {
        int is_done = 0;
        if (is_posted[at])
            MPI_Test(&requests[at], &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            is_posted[at] = false;
        left -= is_done;
        sched_yield();
    }
    return NULL;
}

/* So many calls that only some are compared. The others still hand the turn on. */
static void *by_many_messages(void *index)
{
    enum { TURNS = 1500 };
    for (int number = (int)(long)index; rank == 0 && number < TURNS; number += THREADS) {
        for (int has_come = number == 0; !has_come; sched_yield())
            MPI_Iprobe(0, number % THREADS, MPI_COMM_SELF, &has_come, MPI_STATUS_IGNORE);
        if (number > 0)
            MPI_Recv(NULL, 0, MPI_INT, 0, number % THREADS, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Allreduce(&number, shared, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        if (number + 1 < TURNS)
            MPI_Send(NULL, 0, MPI_INT, 0, (number + 1) % THREADS, MPI_COMM_SELF);
    }
    return NULL;
}

static void *listen_once(void *comm)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, *(MPI_Comm *)comm, MPI_STATUS_IGNORE);
    atomic_store(&turn, 1);
    return NULL;
}

/* The listener is never joined. The synchronous send shows that its receive has begun. */
static void stop_listener(void)
{
    static MPI_Comm comm, copy;
    pthread_t thread;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    copy = comm;
    turn = 0;
    pthread_create(&thread, NULL, listen_once, &copy);
    pthread_detach(thread);
    MPI_Ssend(NULL, 0, MPI_INT, 0, 0, comm);
    MPI_Comm_free(&comm);
    while (!atomic_load(&turn))
        continue;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv,
                    scenario("serialized") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int index = 0; index < THREADS; index++) {
        REQUIRE(pipe(pipes[index]) == 0 && sem_init(&semaphores[index], 0, 0) == 0);
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[index]);
    }
    run_threads(by_atomic);
    run_threads(by_condition);
    run_threads(by_polled_lock);
    run_threads(by_semaphore);
    run_threads(by_pipe);
    run_threads(by_barrier);
    run_threads(under_one_lock);
    if (!scenario("serialized")) {
        run_threads(by_message);
        run_threads(each_for_itself);
        run_threads(with_progress_thread);
        run_threads(by_many_messages);
    }
    for (int index = 0; index < THREADS; index++)
        MPI_Comm_free(&comms[index]);
    if (!scenario("serialized"))
        stop_listener();
    MPI_Finalize();
    return 0;
}
