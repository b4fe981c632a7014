/* A send that repeats an earlier one is told in short, and a receive in a tight loop is entered
 * only by the next call. Each fault here comes after hundreds of correct calls from its line. */
// flags: -O2 -fno-optimize-sibling-calls -fno-ipa-cp
#include "case.h"

enum { ROUNDS = 700, LATE = 611, CROSSING = 30000 };

static int rank, data[2];
static const MPI_Comm world = MPI_COMM_WORLD;

static __attribute__((noinline)) void send(int count, MPI_Datatype type, int tag, MPI_Comm comm)
{
    static char bytes[sizeof data];
    MPI_Send(bytes, count, type, 1, tag, comm);
}

/* These two have frames of one size, so only a return address tells their stacks apart. */
static __attribute__((noinline)) void send_usual(int tag)
{
    send(1, MPI_INT, tag, world);
}

static __attribute__((noinline)) void send_stray(int tag)
{
    // expect[stream]: unreceived-message "tag 20000"
    send(1, MPI_INT, tag + 20000, world);
}

static void change_the_caller(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0 && round == LATE)
            send_stray(0);
        if (rank == 1 && round == LATE && fixed())
            MPI_Recv(data, 1, MPI_INT, 0, 20000, world, MPI_STATUS_IGNORE);
        if (rank == 0)
            send_usual(round);
        else
            MPI_Recv(data, 1, MPI_INT, 0, round, world, MPI_STATUS_IGNORE);
    }
}

static void change_the_type(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0)
            send(1, round == LATE && !fixed() ? MPI_FLOAT : MPI_INT, round, world);
        else
            // expect[stream]: type-mismatch "MPI_FLOAT" "tag 611" count=1
            MPI_Recv(data, 1, MPI_INT, 0, round, world, MPI_STATUS_IGNORE);
    }
}

/* The sizes and communicators change too, which is correct. */
static void lose_one(MPI_Comm other)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm = round % 50 == 7 ? other : world;
        if (rank == 0)
            // expect[stream]: unreceived-message "tag 1611" count=1
            send(round % 30 == 7 ? 2 : 1, MPI_INT, 1000 + round, comm);
        else if (round != LATE || fixed())
            MPI_Recv(data, 2, MPI_INT, 0, 1000 + round, comm, MPI_STATUS_IGNORE);
    }
}

/* Rank 1's last receive is its last call but for MPI_Finalize. */
static void ping_pong(void)
{
    static char bytes[sizeof data];
    for (int round = 0; round < ROUNDS; round++) {
        bool is_wrong = round == ROUNDS - 1 && !fixed();
        if (rank == 0) {
            MPI_Recv(data, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
            send(is_wrong && scenario("too-long") ? 2 : 1, MPI_INT, 0, world);
            continue;
        }
        MPI_Send(data, 1, MPI_INT, 0, 0, world);
        MPI_Datatype type = is_wrong && !scenario("too-long") ? MPI_FLOAT : MPI_INT;
        // expect[stream]: type-mismatch "expects MPI_FLOAT"
        // expect[too-long]: truncation
        MPI_Recv(bytes, 1, type, 0, 0, world, MPI_STATUS_IGNORE);
    }
}

/* The library completes these sends at once, and gives them all one request. */
static void wait_before_receiving(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        bool waits_first = round == LATE && !fixed();
        // expect[stream]: potential-deadlock
        MPI_Isend(&data[0], 1, MPI_INT, !rank, CROSSING, world, &request);
        if (waits_first)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Recv(&data[1], 1, MPI_INT, !rank, CROSSING, world, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_dup(world, &other);
    if (scenario("stream")) {
        wait_before_receiving();
        change_the_type();
        change_the_caller();
        lose_one(other);
    }
    MPI_Comm_free(&other);
    ping_pong();
    return MPI_Finalize();
}
