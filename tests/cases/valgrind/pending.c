// An access to a pending operation's buffer is found at its own line; what is legal stays silent.
// options: --valgrind
// env: VALGRIND_OPTS=--track-origins=no
// needs: valgrind
#include "case.h"

typedef int four_ints __attribute__((vector_size(16)));

static int rank, peer;
static volatile int sink;

static void point_to_point(void)
{
    int *out = calloc(8, sizeof *out), in[8];
    MPI_Request requests[2];
    // related: started here
    MPI_Irecv(in, 8, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 8, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
    sink = out[1];
    if (fixed())
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    sink = in[3]; // expect: buffer-in-use "reads" "element 3 of 8" call=MPI_Irecv
    out[5] = 1;   // expect: buffer-in-use "writes" call=MPI_Isend
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    free(out);
}

static void shared_send_buffer(void)
{
    int out[4] = {0}, in[4];
    MPI_Request first, second;
    MPI_Issend(out, 4, MPI_INT, peer, 1, MPI_COMM_WORLD, &first);
    MPI_Issend(out + 2, 2, MPI_INT, peer, 2, MPI_COMM_WORLD, &second);
    MPI_Recv(in, 4, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 2, MPI_INT, peer, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    out[0] = 1;
    if (fixed())
        MPI_Wait(&second, MPI_STATUS_IGNORE);
    out[3] = 1; // expect: buffer-in-use
    MPI_Wait(&second, MPI_STATUS_IGNORE);
}

// The holes of a strided type are the program's, also to a vector load that spans them.
static void strided(void)
{
    four_ints out[2] = {{1, 2, 3, 4}}, in[2] = {{5, 6, 7, 8}};
    MPI_Datatype even;
    MPI_Request requests[2];
    MPI_Type_vector(4, 1, 2, MPI_INT, &even);
    MPI_Type_commit(&even);
    MPI_Irecv(in, 1, even, peer, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1, even, peer, 3, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&even);
    four_ints sent = out[0], arriving = in[0];
    REQUIRE(sent[0] == 1 && arriving[1] == 6);
    ((int *)in)[1] = 9;
    ((int *)in)[fixed() ? 3 : 2] = 9; // expect: buffer-in-use "element 1 of 4"
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static int sum(const int *numbers)
{
    return numbers[0]; // expect: memcheck "Invalid read"
}

// memcheck shows one error for each stack, and here the first is a legal read.
static void error_behind_a_legal_read(void)
{
    int *out = calloc(1, sizeof *out), in;
    for (int round = 0; round < 2; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (round == 0) {
            MPI_Isend(out, 1, MPI_INT, peer, 4, MPI_COMM_WORLD, &request);
            MPI_Recv(&in, 1, MPI_INT, peer, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        sink = sum(fixed() ? out : out + round);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(out);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void larger(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        if (((int *)in)[i] > ((int *)inout)[i])
            ((int *)inout)[i] = ((int *)in)[i];
}

// The program's own operation works on the pending buffers, for MPI.
static void collective(void)
{
    int mine[2] = {rank, rank}, largest[2];
    MPI_Op operation;
    MPI_Request request;
    MPI_Op_create(larger, 1, &operation);
    MPI_Iallreduce(mine, largest, 2, MPI_INT, operation, MPI_COMM_WORLD, &request);
    if (fixed())
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    sink = largest[1]; // expect: buffer-in-use call=MPI_Iallreduce
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(largest[0] == 1);
    MPI_Op_free(&operation);
}

static void one_sided(void)
{
    _Alignas(16) int exposed[4] = {rank};
    int fetched;
    MPI_Win window;
    MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(&fetched, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    if (fixed())
        MPI_Win_fence(0, window);
    sink = fetched; // expect: buffer-in-use call=MPI_Get
    MPI_Win_fence(0, window);
    REQUIRE(fetched == peer);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    point_to_point();
    shared_send_buffer();
    strided();
    error_behind_a_legal_read();
    collective();
    one_sided();
    MPI_Finalize();
    return 0;
}
