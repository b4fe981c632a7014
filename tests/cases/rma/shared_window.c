// Loads and stores of two ranks in a shared window, and the ways in which programs order them.
// instrumented: yes
// flags: -O2 -fopenmp -pthread
#include "case.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { CELLS = 512 };

static struct {
    int cells[CELLS];
    atomic_int counts[CELLS];
    volatile int turn, is_busy;
    int plain_flag, omp_flag;
    pthread_mutex_t mutex;
} * shared;

static MPI_Win window;
static int rank;
static volatile long sink;

static void fill(void)
{
    for (int i = 0; i < CELLS; i++)
        shared->cells[i] = i;
}

static void add_up(void)
{
    long sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += shared->cells[i];
    sink = sum;
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void races(void)
{
    if (rank == 0)
        fill();
    if (fixed())
        barrier();
    if (rank == 1)
        sink = shared->cells[100]; // expect: rma-race error "byte 400 of the window on rank 0"
    barrier();

    /* The halves overlap by one cell. */
    for (int i = rank * CELLS / 2; i < CELLS / 2 * (rank + 1) + (!fixed() && !rank); i++)
        shared->cells[i] = rank; // expect: rma-race error "a store races with a store"
    barrier();

    if (rank == 1)
        shared->plain_flag = 0;
    if (fixed())
        barrier();
    if (rank == 0)
        sink = shared->plain_flag; // expect: rma-race warning "plain variable"
    barrier();
}

static void by_messages_and_flags(void)
{
    if (rank == 0) {
        fill();
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        add_up();
    }
    barrier();

    shared->is_busy = 1;
    while (shared->turn != rank)
        sched_yield();
    fill();
    shared->turn = rank + 1;
    barrier();

    while (atomic_load(&shared->counts[0]) != rank)
        sched_yield();
    fill();
    for (int i = CELLS; i-- > 0;)
        atomic_fetch_add(&shared->counts[i], 1);
    barrier();
    REQUIRE(shared->counts[CELLS - 1] == 2);

    for (int seen = -1; seen != rank; sched_yield()) {
#pragma omp atomic read
        seen = shared->omp_flag;
    }
    fill();
#pragma omp atomic
    shared->omp_flag++;
    barrier();

    pthread_mutex_lock(&shared->mutex);
    fill();
    pthread_mutex_unlock(&shared->mutex);
    barrier();
}

static void with_memory_syncs(void)
{
    MPI_Win_lock_all(0, window);
    if (rank == 0)
        fill();
    MPI_Win_sync(window);
    if (fixed())
        barrier();
    MPI_Win_sync(window);
    if (rank == 1)
        sink = shared->cells[7]; // expect: rma-race warning "MPI_Win_sync and a shared lock"
    barrier();

    while (shared->plain_flag != rank)
        MPI_Win_sync(window);
    fill();
    MPI_Win_sync(window);
    shared->plain_flag = rank + 1;
    MPI_Win_unlock_all(window);
}

int main(int argc, char **argv)
{
    int unit;
    MPI_Aint bytes;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate_shared(rank ? 0 : sizeof *shared, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared,
                            &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &shared);
    if (rank == 0) {
        pthread_mutexattr_t attributes;
        memset(shared, 0, sizeof *shared);
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutex_init(&shared->mutex, &attributes);
    }
    barrier();
    races();
    by_messages_and_flags();
    with_memory_syncs();
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
