/* Unwritten data is traced to the receive that was to have written it. */
// ranks: 2
// flags: -O2
// allow: buffer-in-use
#include "case.h"

enum { COUNT = 64, LARGE = 1 << 18 };

static int rank;
static double ones[LARGE];

static void short_message(void)
{
    double *part = malloc(COUNT * sizeof *part);
    // related: received here
    MPI_Sendrecv(ones, fixed() ? COUNT : 40, MPI_DOUBLE, 1 - rank, 0, part, COUNT, MPI_DOUBLE,
                 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += part[i];
    // expect: uninit-payload "computed or copied from the part of the buffer of MPI_Sendrecv that a short message"
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    // expect: uninit-payload "is in the part" "the last 24 of 64" "MPI_Get_count"
    MPI_Allreduce(MPI_IN_PLACE, part, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(part);
}

static void short_message_in_fresh_pages(void)
{
    double *part = malloc(LARGE * sizeof *part);
    MPI_Request request;
    // related: received here
    MPI_Irecv(part, LARGE, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(ones, fixed() ? LARGE : 1000, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    // expect: uninit-payload "buffer of MPI_Irecv that a short message"
    MPI_Allreduce(MPI_IN_PLACE, part, LARGE, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(part);
}

static void early_read(void)
{
    float *halo = malloc(8 * sizeof *halo), mine[4] = {0}, next[4];
    MPI_Request requests[2];
    for (int side = 0; side < 2; side++)
        // related: started here
        MPI_Irecv(halo + 4L * side, 4, MPI_FLOAT, 1 - rank, side, MPI_COMM_WORLD, &requests[side]);
    for (int i = 0; i < 4; i++)
        next[i] = fixed() ? 0 : 2 * halo[4 + i];
    MPI_Barrier(MPI_COMM_WORLD);
    for (int side = 0; side < 2; side++)
        MPI_Send(mine, 4, MPI_FLOAT, 1 - rank, side, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    // expect: uninit-payload "buffer of MPI_Irecv, read while that was still pending" "MPI_Wait"
    MPI_Allreduce(next, mine, 4, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
    free(halo);
}

/* Sending spare capacity is fine, until the receiver computes with it. */
static void spare_capacity_is_used(void)
{
    double *out = malloc(COUNT * sizeof *out), *in = calloc(COUNT, sizeof *in), sums[COUNT];
    memcpy(out, ones, 10 * sizeof *out);
    // related: received here
    MPI_Sendrecv(out, COUNT, MPI_DOUBLE, 1 - rank, 0, in, COUNT, MPI_DOUBLE, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(in, COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    // expect: uninit-payload error "its sender had not written" "the last 54 of 64"
    MPI_Allreduce(in, sums, fixed() ? 10 : COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(out);
    free(in);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    short_message();
    short_message_in_fresh_pages();
    early_read();
    spare_capacity_is_used();
    MPI_Finalize();
    return 0;
}
