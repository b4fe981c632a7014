// Findings that follow from an earlier one, on this rank or another, and some that only come later.
#include "case.h"

static int rank, cells[8];

static void use_freed_communicator(void)
{
    MPI_Comm comm, copy;
    int size;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    copy = comm;
    if (!fixed())
        MPI_Comm_free(&comm);
    MPI_Comm_size(copy, &size); // expect[objects]: freed-handle cause "has 2 ranks"
    MPI_Comm_rank(copy, &size); // expect[objects]: freed-handle consequence
    if (fixed())
        MPI_Comm_free(&comm);
}

static void send_too_much(void)
{
    int *part = calloc(4, sizeof *part);
    if (rank == 1)
        // expect[objects]: buffer-overflow cause "count is 8, and 4 would fit"
        MPI_Send(part, fixed() ? 4 : 8, MPI_INT, 0, 0, MPI_COMM_WORLD);
    else
        // expect[objects]: truncation consequence
        MPI_Recv(cells, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(part);
}

static void reduce_unwritten(void)
{
    long *one = malloc(sizeof *one), *other = malloc(sizeof *other), result;
    if (fixed())
        *one = *other = 0;
    // expect[objects]: uninit-payload cause
    MPI_Allreduce(rank ? &(long){0} : one, &result, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    // expect[objects]: uninit-payload consequence
    MPI_Allreduce(rank ? one : &(long){0}, &result, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    // expect[objects]: uninit-payload cause
    MPI_Allreduce(other, &result, 1, MPI_LONG, MPI_MIN, MPI_COMM_WORLD);
    free(one);
    free(other);
}

static void leave_out_fence(void)
{
    MPI_Win win;
    int *memory = calloc(2, sizeof *memory);
    // MPICH refuses to free it.
    // expect[fence]@mpich: handle-leak consequence
    MPI_Win_create(memory, 2 * sizeof *memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    for (int step = 0; step < 2; step++) {
        // expect[fence]@openmpi: rma-race consequence
        MPI_Put(&cells[0], 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
        // expect[fence]: buffer-overlap consequence
        MPI_Get(&cells[1], 1, MPI_INT, 1 - rank, 1, 1, MPI_INT, win);
        if (fixed())
            MPI_Win_fence(0, win);
    }
    MPI_Win_free(&win); // expect[fence]: rma-epoch cause
    free(memory);
}

/* The refused send is the cause of a deadlock only if that is the message that is waited for. */
static void lose_message(int awaited_tag)
{
    if (rank == 1)
        // expect[lost,unrelated]: invalid-argument cause
        MPI_Send(cells, fixed() ? 1 : -1, MPI_INT, 0, 5, MPI_COMM_WORLD);
    // expect[lost]: deadlock consequence
    // expect[unrelated]: deadlock cause
    MPI_Recv(cells, 1, MPI_INT, rank ? MPI_PROC_NULL : 1, awaited_tag, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (scenario("objects")) {
        use_freed_communicator();
        send_too_much();
        reduce_unwritten();
    }
    if (scenario("fence"))
        leave_out_fence();
    // twin[unrelated,exit]: none
    if (scenario("lost") || scenario("unrelated"))
        lose_message(scenario("lost") ? 5 : 6);

    // ranks[abort,exit,finalize]: 1
    if (scenario("abort") || scenario("exit")) {
        // expect[abort,exit]: invalid-argument cause "ranks count from 0"
        int error = MPI_Send(cells, 1, MPI_INT, fixed() ? MPI_PROC_NULL : 1, 0, MPI_COMM_WORLD);
        // expect-anywhere[exit]: missing-finalize consequence "should call MPI_Abort"
        if (error && scenario("exit"))
            exit(1); // related[exit]: exits here
        if (error)
            MPI_Abort(MPI_COMM_WORLD, 1); // expect[abort]: crash consequence
    }
    if (scenario("finalize")) {
        MPI_Request request;
        // expect[finalize]: pending-request consequence
        MPI_Isend(cells, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
        if (!fixed())
            MPI_Finalize();
        MPI_Wait(&request, MPI_STATUS_IGNORE); // expect[finalize]: use-after-finalize cause
    }
    MPI_Finalize(); // expect[fence]@mpich: rma-epoch consequence
    return 0;
}
