// flags: -O2 -fopenmp
// compiler: gcc | clang
// env: OMP_WAIT_POLICY=passive
// ranks: 1
// Tasks that nothing orders, and that use the same addresses and handle values without sharing.
#include "case.h"

#include <omp.h>

enum { THREADS = 2, TASKS = 24, COUNT = 4 };

static const int source[COUNT] = {1, 2, 3, 4};
static int by_number[THREADS][COUNT], shared[COUNT];
static _Thread_local int thread_local_buffer[COUNT];

static void fill(int *buffer, int tag)
{
    MPI_Request request;
    MPI_Datatype type;
    MPI_Type_contiguous(COUNT, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Irecv(buffer, 1, type, 0, tag, MPI_COMM_WORLD, &request);
    MPI_Type_free(&type);
    MPI_Send(source, COUNT, MPI_INT, 0, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(buffer[COUNT - 1] == source[COUNT - 1]);
}

static void copy(int *buffer)
{
    MPI_Allreduce(source, buffer, COUNT, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

static void use_own_memory(void)
{
    static int *scratch;
#pragma omp threadprivate(scratch)
#pragma omp parallel num_threads(THREADS)
    {
        int private_buffer[COUNT], *own_row = by_number[omp_get_thread_num()];
        scratch = malloc(sizeof source);
#pragma omp barrier
#pragma omp single
        for (int tag = 0; tag < 5 * TASKS; tag += 5) {
            int copied[COUNT] = {0};
#pragma omp task firstprivate(copied)
            fill(copied, tag);
#pragma omp task
            fill(thread_local_buffer, tag + 1);
#pragma omp task
            fill(by_number[omp_get_thread_num()], tag + 2);
#pragma omp task
            fill(scratch, tag + 3);
#pragma omp task
            {
                int *block = malloc(sizeof source);
                fill(block, tag + 4);
                free(block);
            }
        }
#pragma omp sections
        {
#pragma omp section
            fill(private_buffer, 0), fill(own_row, 0);
#pragma omp section
            fill(private_buffer, 1), fill(own_row, 1);
#pragma omp section
            fill(private_buffer, 2), fill(own_row, 2);
        }
        free(scratch);
    }
}

static void use_own_part(void)
{
    static int *part;
#pragma omp threadprivate(part)
#pragma omp parallel num_threads(THREADS)
    part = by_number[omp_get_thread_num()];
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int index = 0; index < TASKS; index++) {
#pragma omp task
        copy(part);
    }
}

static void share_in_order(void)
{
    MPI_Comm comm;
    MPI_Request request;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp single
        {
#pragma omp task depend(out : comm)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
#pragma omp task depend(in : comm) depend(out : shared, request)
            MPI_Irecv(shared, COUNT, MPI_INT, 0, 0, comm, &request);
#pragma omp task depend(in : comm, request)
            MPI_Send(source, COUNT, MPI_INT, 0, 0, comm);
#pragma omp task depend(inout : shared, request)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
#pragma omp task depend(inout : comm)
            MPI_Comm_free(&comm);
#pragma omp taskwait
            copy(shared);
#pragma omp taskgroup
            {
#pragma omp task
                {
#pragma omp task
                    copy(shared);
                }
            }
#pragma omp task if (0)
            copy(shared);
            copy(shared);
        }
#pragma omp for ordered schedule(dynamic)
        for (int index = 0; index < TASKS; index++) {
#pragma omp ordered
            copy(shared);
        }
#pragma omp critical
        copy(shared);
#pragma omp barrier
        omp_set_lock(&lock);
        copy(shared);
        omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp master
        copy(shared);
    }
    omp_destroy_lock(&lock);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    use_own_memory();
    use_own_part();
    share_in_order();
    copy(shared);
    MPI_Finalize();
    return 0;
}
