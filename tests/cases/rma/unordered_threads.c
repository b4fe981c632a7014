// One-sided calls and file accesses of two threads that nothing orders. The program is not instrumented.
// flags: -fopenmp
#include "fixture.h"

#include <omp.h>

static int shared_value;

#define BARRIER_IF_FIXED                                                                           \
    if (is_fixed) {                                                                                \
        _Pragma("omp barrier")                                                                     \
    }

static void put_to_one_cell(bool is_fixed)
{
#pragma omp parallel num_threads(2)
    {
        int cell = is_fixed ? omp_get_thread_num() : 0;
        /* If the two overlap, each thread may find the other. */
        // allow: rma-race consequence "MPI_Put"
        PUT(&one, 1, cell); // expect: rma-race "MPI_Put"
        MPI_Win_flush(1, win);
    }
}

static void get_into_one_buffer(bool is_fixed)
{
    static int values[2];
#pragma omp parallel num_threads(2)
    {
        int *value = &values[is_fixed ? omp_get_thread_num() : 0];
        GET(value, 1, 2); // expect: buffer-overlap
        MPI_Win_flush(1, win);
    }
}

/* The flush between the two puts is that of a thread which waits for neither. */
static void rely_on_foreign_flush(bool is_fixed)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            PUT(&one, 1, 3);
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 0)
            MPI_Win_flush(1, win);
#pragma omp barrier
#pragma omp master
        PUT(&one, 1, 3); // expect: rma-race "MPI_Put"
    }
    MPI_Win_flush(1, win);
}

/* Rank 1 is told to go on by a thread that has not waited for the put. */
static void tell_too_soon(bool is_fixed)
{
    if (rank == 1) {
        hear(0);
        GET(&shared_value, 1, 4); // expect: rma-race "MPI_Put" ranks=0,1
        MPI_Win_flush(1, win);
        return;
    }
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1) {
            PUT(&one, 1, 4);
            MPI_Win_flush(1, win);
        }
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 0)
            tell(1);
    }
}

/* Only one thread of rank 1 waits for the barrier. */
static void get_too_soon(bool is_fixed)
{
    if (rank == 0) {
        PUT(&one, 1, 6);
        MPI_Win_flush(1, win);
        barrier();
        return;
    }
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            barrier();
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 1) {
            GET(&shared_value, 1, 6); // expect: rma-race "MPI_Put" ranks=0,1
            MPI_Win_flush(1, win);
        }
    }
}

static void put_beside_fence(bool is_fixed)
{
    MPI_Win_fence(0, win);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1 && rank == 0)
            PUT(&one, 1, 8); // expect: rma-epoch "MPI_Win_fence"
        BARRIER_IF_FIXED
        if (omp_get_thread_num() == 0)
            MPI_Win_fence(0, win);
    }
    MPI_Win_fence(0, win);
}

static void write_to_one_place(bool is_fixed)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, "parts", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
#pragma omp parallel num_threads(2)
    {
        int self = omp_get_thread_num();
        MPI_Offset offset = is_fixed ? self * sizeof self : 0;
        MPI_File_write_at(file, offset, &self, 1, MPI_INT, MPI_STATUS_IGNORE); // expect: io-race
    }
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        put_to_one_cell(fixed());
        rely_on_foreign_flush(fixed());
        get_into_one_buffer(fixed());
    }
    barrier();
    tell_too_soon(fixed());
    barrier();
    get_too_soon(fixed());
    MPI_Win_unlock_all(win);
    barrier();
    put_beside_fence(fixed());
    if (rank == 0)
        write_to_one_place(fixed());
    return finish();
}
