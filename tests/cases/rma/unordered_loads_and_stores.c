// A thread's loads and stores against the MPI calls of another, whichever comes first in time.
// instrumented: yes
// compiler: gcc | clang
// flags: -O1 -fopenmp
#include "fixture.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { LENGTH = 32, LARGE = 5 << 20 };

#define BARRIER_IF_FIXED                                                                           \
    if (is_fixed) {                                                                                \
        _Pragma("omp barrier")                                                                     \
    }

static int sum;

static void send_to_self(int *data, int count)
{
    static int copy[LENGTH];
    MPI_Sendrecv(data, count, MPI_INT, 0, 0, copy, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
}

static void fill_beside_send(bool is_fixed)
{
    int data[LENGTH] = {0};
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < LENGTH; i++)
            data[i] = i; // expect: buffer-in-use "MPI_Sendrecv"
        BARRIER_IF_FIXED
#pragma omp master
        send_to_self(data, LENGTH);
    }
}

static void read_beside_receive(bool is_fixed)
{
    static int total;
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 1)
            sum += total; // expect: buffer-in-use "MPI_Allreduce"
    }
}

static void read_beside_get(bool is_fixed)
{
    static int fetched;
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
            GET(&fetched, 1, 0);
            MPI_Win_unlock(1, win);
        }
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 1)
            sum += fetched; // expect: buffer-in-use "MPI_Get"
    }
}

static void fill_in_task(bool is_fixed)
{
    static int data[LENGTH];
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        for (int i = 0; i < LENGTH; i++)
            data[i] = i; // expect: buffer-in-use "MPI_Sendrecv"
        if (is_fixed) {
#pragma omp taskwait
        }
        send_to_self(data, LENGTH);
    }
}

/* After its first accesses, a thread records only those to buffers that MPI has used. */
static void fill_large_array_beside_send(bool is_fixed)
{
    int *field = calloc(2 * LARGE, sizeof *field);
    for (int step = 0; step < 2; step++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp for schedule(static) nowait
            for (int i = 0; i < 2 * LARGE; i++)
                field[i] = step + i; // expect: buffer-in-use "MPI_Sendrecv"
            BARRIER_IF_FIXED
#pragma omp master
            send_to_self(field + 2 * LARGE - LENGTH, LENGTH);
        }
    }
    free(field);
}

static void read_beside_fence(bool is_fixed)
{
    MPI_Win_fence(0, win);
    if (rank == 0)
        PUT(&one, 1, 2);
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        MPI_Win_fence(0, win);
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 1)
            sum += cells[2]; // expect: rma-race "MPI_Put"
    }
    MPI_Win_fence(0, win);
}

static void store_beside_fence(bool is_fixed)
{
    static int fetched;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            cells[4] = 1; // expect: rma-race "MPI_Get"
        BARRIER_IF_FIXED
#pragma omp master
        MPI_Win_fence(0, win);
    }
    if (rank == 0)
        GET(&fetched, 1, 4);
    MPI_Win_fence(0, win);
}

/* The flag makes the store come last in this run, and orders nothing that follows its own store. */
static void raise_flag_too_soon(bool is_fixed)
{
    static atomic_int is_ready;
    static int data;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        if (!is_fixed)
            is_ready = 1;
        data = 1; // expect: buffer-in-use "MPI_Sendrecv"
        if (is_fixed)
            is_ready = 1;
    } else {
        while (!is_ready)
            continue;
        send_to_self(&data, 1);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_window();
    if (rank == 0) {
        fill_beside_send(fixed());
        read_beside_receive(fixed());
        read_beside_get(fixed());
        fill_in_task(fixed());
        raise_flag_too_soon(fixed());
        fill_large_array_beside_send(fixed());
    }
    barrier();
    read_beside_fence(fixed());
    store_beside_fence(fixed());
    REQUIRE(sum >= 0);
    return finish();
}
