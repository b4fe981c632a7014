// One missing wait is one finding, however many fields and lines it touches. Two stay two.
#include "case.h"

enum { CELLS = 16 };
static int left, right;

static void exchange(double *field, int tag)
{
    MPI_Request requests[2];
    // expect[halo]: pending-request cause
    // expect[halo]: pending-request consequence
    // expect[halo]: buffer-overlap consequence "earlier pass"
    // expect[halo]: buffer-overlap consequence
    MPI_Irecv(field, 1, MPI_DOUBLE, left, tag, MPI_COMM_WORLD, &requests[0]);
    // expect[halo]: pending-request consequence
    // expect[halo]: pending-request consequence
    MPI_Isend(field + CELLS - 1, 1, MPI_DOUBLE, right, tag, MPI_COMM_WORLD, &requests[1]);
    if (fixed())
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void halo(void)
{
    static double pressure[CELLS];
    double *density = calloc(CELLS, sizeof *density);
    for (int step = 0; step < 2; step++) {
        exchange(density, 0);
        exchange(pressure, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    free(density); // expect[halo]: freed-in-use consequence
}

static int in[4], out[4];

static void overwrite(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    // expect[overwritten]: pending-request "a variable of its own"
    MPI_Irecv(&in[0], 1, MPI_INT, left, 0, MPI_COMM_WORLD, &requests[0]);
    // related[overwritten]: stored in the same variable here
    MPI_Irecv(&in[1], 1, MPI_INT, left, 1, MPI_COMM_WORLD, &requests[fixed()]);
    for (int tag = 0; tag < 2; tag++)
        MPI_Send(out, 1, MPI_INT, right, tag, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void wait_for_too_few(void)
{
    MPI_Request requests[2];
    MPI_Irecv(&in[2], 1, MPI_INT, left, 2, MPI_COMM_WORLD, &requests[0]);
    // expect[short]: pending-request "raise the count"
    MPI_Irecv(&in[3], 1, MPI_INT, left, 3, MPI_COMM_WORLD, &requests[1]);
    for (int tag = 2; tag < 4; tag++)
        MPI_Send(out, 1, MPI_INT, right, tag, MPI_COMM_WORLD);
    // related[short]: before it in memory is completed here
    MPI_Waitall(1 + fixed(), requests, MPI_STATUSES_IGNORE);
}

static void stop_early(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        // expect[loop]: pending-request "the next wait or test for that is at"
        MPI_Irecv(&in[i], 1, MPI_INT, left, i, MPI_COMM_WORLD, requests + i);
    for (int tag = 0; tag < 2; tag++)
        MPI_Send(out, 1, MPI_INT, right, tag, MPI_COMM_WORLD);
    for (int i = 0; i < 1 + fixed(); i++)
        MPI_Wait(requests + i, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &left);
    left = right = 1 - left;
    if (scenario("halo"))
        halo();
    if (scenario("overwritten"))
        overwrite();
    if (scenario("short"))
        wait_for_too_few();
    if (scenario("loop"))
        stop_early();
    if (scenario("apart")) {
        MPI_Request first, second, pair[2];
        // expect[apart]: pending-request cause
        MPI_Irecv(&in[0], 1, MPI_INT, left, 0, MPI_COMM_WORLD, &first);
        // expect[apart]: pending-request cause
        MPI_Irecv(&in[1], 1, MPI_INT, left, 1, MPI_COMM_WORLD, &second);
        // expect[apart]: pending-request cause
        MPI_Irecv(&in[2], 1, MPI_INT, left, 2, MPI_COMM_WORLD, &pair[0]);
        // expect[apart]: pending-request consequence
        MPI_Irecv(&in[3], 1, MPI_INT, left, 3, // the request is on the next line
                  MPI_COMM_WORLD, pair + 1);
        for (int tag = 0; tag < 4; tag++)
            MPI_Send(out, 1, MPI_INT, right, tag, MPI_COMM_WORLD);
        if (fixed())
            MPI_Waitall(4, (MPI_Request[]){first, second, pair[0], pair[1]}, MPI_STATUSES_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
