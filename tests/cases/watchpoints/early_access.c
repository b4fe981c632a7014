// needs: watchpoints
// flags[reads,stores]: -O0 | -O2
// flags[loops]: -O3
#include "case.h"

enum { N = 96 };

static int rank, peer;
static double total;
static void *sent;

static void exchange(void *buffer, int count, MPI_Datatype type, MPI_Request *requests)
{
    MPI_Irecv(buffer, count, type, peer, 0, MPI_COMM_WORLD, &requests[0]); // related: started here
    MPI_Isend(sent, count, type, peer, 0, MPI_COMM_WORLD, &requests[1]);
}

/* The first comes before the access in the right program, and the second after it. */
#define WAIT_IF_FIXED(count, requests) MPI_Waitall(fixed() * (count), requests, MPI_STATUSES_IGNORE)
#define WAIT(count, requests) MPI_Waitall(count, requests, MPI_STATUSES_IGNORE)

static void read_early(void)
{
    static double copy[N], matrix[N][N];
    volatile size_t bytes = sizeof copy;
    MPI_Request requests[2];
    MPI_Datatype column;
    int number;
    exchange(&number, 1, MPI_INT, requests);
    WAIT_IF_FIXED(2, requests);
    total += number; // expect[reads]: buffer-in-use "reads" "MPI_Irecv" "saw the load"
    WAIT(2, requests);

    exchange(matrix[1], N, MPI_DOUBLE, requests);
    WAIT_IF_FIXED(2, requests);
    memcpy(copy, matrix[1], bytes); // expect[reads]: buffer-in-use "reads"
    WAIT(2, requests);
    total += copy[rank];

    MPI_Type_vector(N, 1, N, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    exchange(&matrix[0][5], 1, column, requests);
    WAIT_IF_FIXED(2, requests);
    for (int i = 0; i < N; i++)
        total += matrix[i][5]; // expect[reads]: buffer-in-use "reads" "MPI_DOUBLE"
    WAIT(2, requests);
    MPI_Type_free(&column);

    double norm;
    MPI_Iallreduce(sent, &norm, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, requests);
    WAIT_IF_FIXED(1, requests);
    if (norm > 1) // expect[reads]: buffer-in-use "MPI_Iallreduce"
        fflush(stdout);
    WAIT(1, requests);

    MPI_Recv_init(&number, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Send(&rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    WAIT_IF_FIXED(1, requests);
    printf("%d\n", number); // expect[reads]: buffer-in-use "MPI_Recv_init"
    WAIT(1, requests);
    MPI_Request_free(&requests[0]);
}

static void store_early(void)
{
    static double row[N], large[N][N];
    volatile size_t bytes = sizeof large;
    MPI_Request requests[2];
    exchange(large, N * N, MPI_DOUBLE, requests);
    WAIT_IF_FIXED(2, requests);
    memset(large, 0, bytes); // expect[stores]: buffer-in-use "writes to" "saw the store"
    WAIT(2, requests);

    MPI_Issend(row, N, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv(large, N, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    WAIT_IF_FIXED(1, requests);
    for (int i = 0; i < N; i++)
        row[i] = i + 1; // related[stores]: written here
    WAIT(1, requests);  // expect[stores]: buffer-in-use "was changed"
}

/* There are more buffers than watchpoints, and the wrong loop comes after many right ones. */
static void overlap_halos(void)
{
    enum { HALOS = 12 };
    static double halos[HALOS][N], inner[N];
    MPI_Request requests[HALOS][2];
    for (int step = 0; step < 5000; step++) {
        exchange(halos, 1, MPI_DOUBLE, requests[0]);
        WAIT(2, requests[0]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < HALOS; i++)
            exchange(halos[i], N, MPI_DOUBLE, requests[i]);
        WAIT_IF_FIXED(2 * HALOS, requests[0]);
        for (int i = 0; i < N; i++)
            inner[i] += halos[HALOS - 2][i]; // expect[loops]: buffer-in-use "reads"
        WAIT(2 * HALOS, requests[0]);
    }
    total += inner[rank];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    sent = calloc(N * N, sizeof(double));
    if (scenario("reads"))
        read_early();
    if (scenario("stores"))
        store_early();
    if (scenario("loops"))
        overlap_halos();
    MPI_Finalize();
    return total != 0;
}
