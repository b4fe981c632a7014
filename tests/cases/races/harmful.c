// ranks: 3
// flags: -O0 | -O2
// options: --disable=potential-deadlock
#include "turns.h"

#define IGNORE MPI_STATUS_IGNORE
#define ANY MPI_ANY_SOURCE

static void barrier_if_fixed(MPI_Comm comm)
{
    if (fixed())
        MPI_Barrier(comm);
}

static void length_and_body(MPI_Comm comm)
{
    int length = 4, body[4] = {0};
    if (rank == 0) {
        for (int i = 1; i < 3; i++) {
            MPI_Status status;
            MPI_Recv(&length, 1, MPI_INT, ANY, 0, comm, &status);
            // expect: message-race "no message from that send" "rank 2"
            MPI_Recv(body, length, MPI_INT, fixed() ? status.MPI_SOURCE : ANY, 0, comm, IGNORE);
            give_turn("length");
        }
        return;
    }
    if (rank == 2)
        await_turn("length");
    MPI_Send(&length, 1, MPI_INT, 0, 0, comm);   // related: the racing message was sent here
    MPI_Send(body, length, MPI_INT, 0, 0, comm); // related: the message that it got was sent here
}

/* This one does go wrong. */
static void swapped(MPI_Comm comm)
{
    int key, value;
    for (int i = 1; i < 3 && rank == 0; i++) {
        // expect: message-race "some of both"
        MPI_Recv(&key, 1, MPI_INT, fixed() ? i : ANY, 0, comm, IGNORE);
        give_turn(i == 1 ? "key 1" : "value 1");
        MPI_Recv(&value, 1, MPI_INT, fixed() ? i : ANY, 0, comm, IGNORE);
        give_turn("key 2");
    }
    if (rank == 2)
        await_turn("key 1");
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
        await_turn(rank == 1 ? "key 2" : "value 1");
        MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
    }
}

static void named_later(MPI_Comm comm)
{
    int first, second;
    if (rank == 0) {
        // expect: message-race "names rank 2"
        MPI_Recv(&first, 1, MPI_INT, fixed() ? 1 : ANY, 0, comm, IGNORE);
        give_turn("named");
        // related: the racing message was meant for this call
        MPI_Recv(&second, 1, MPI_INT, 2, 0, comm, IGNORE);
        return;
    }
    if (rank == 2)
        await_turn("named");
    MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
}

/* A reduction does not hold up the ranks other than its root. */
static void reduction_between_rounds(MPI_Comm comm)
{
    for (int round = 0, value, sum; round < 2; round++) {
        for (int i = 0; i < 2 && rank == 0; i++)
            MPI_Recv(&value, 1, MPI_INT, ANY, 0, comm, IGNORE); // expect: message-race "collective"
        if (rank > 0)
            MPI_Send(&round, 1, MPI_INT, 0, 0, comm);
        if (fixed())
            MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
        else
            MPI_Reduce(&round, &sum, 1, MPI_INT, MPI_SUM, 0, comm);
    }
}

static void halo_in_a_loop(MPI_Comm comm)
{
    int in[2];
    MPI_Request requests[2];
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < 2 && rank == 0; i++)
            // expect: message-race "a round ahead"
            MPI_Irecv(&in[i], 1, MPI_INT, ANY, fixed() ? step : 0, comm, &requests[i]);
        char turn[16];
        snprintf(turn, sizeof turn, "halo-%d", step);
        if (rank == 0) {
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            give_turn(turn);
        } else {
            MPI_Send(&step, 1, MPI_INT, 0, fixed() ? step : 0, comm);
            await_turn(turn);
        }
    }
}

/* Each rank takes from both its neighbours, on two lines. */
static void halo_on_two_lines(MPI_Comm comm)
{
    int left = (rank + 2) % 3, right = (rank + 1) % 3, in[2];
    for (int step = 0; step < 3; step++) {
        for (int side = 0; side < 2; side++)
            MPI_Send(&step, 1, MPI_INT, side ? left : right, 0, comm);
        MPI_Recv(&in[0], 1, MPI_INT, fixed() || rank > 0 ? left : ANY, 0, comm, IGNORE);
        // expect: message-race "a round ahead"
        MPI_Recv(&in[1], 1, MPI_INT, fixed() || rank > 0 ? right : ANY, 0, comm, IGNORE);
        char turn[16];
        snprintf(turn, sizeof turn, "lines-%d", step);
        (rank == 0 ? give_turn : await_turn)(turn);
    }
}

static __attribute__((noinline)) int take_request(MPI_Comm comm)
{
    int request;
    MPI_Status status;
    MPI_Probe(ANY, 0, comm, &status); // expect: message-race "could have found"
    MPI_Recv(&request, 1, MPI_INT, status.MPI_SOURCE, 0, comm, IGNORE);
    return status.MPI_SOURCE;
}

static __attribute__((noinline)) void exchange(MPI_Comm comm, const char *turn)
{
    int reply;
    if (rank == 0) {
        for (int i = 0; i < 2; i++)
            MPI_Send(&i, 1, MPI_INT, take_request(comm), 1, comm);
        give_turn(turn);
        return;
    }
    MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
    MPI_Recv(&reply, 1, MPI_INT, 0, 1, comm, IGNORE);
}

/* The rank that is answered first may make its second request before the other's first is taken. */
static void two_exchanges(MPI_Comm comm)
{
    exchange(comm, "first");
    if (rank > 0)
        await_turn("first");
    barrier_if_fixed(comm);
    exchange(comm, "second");
    give_turn("exchanges");
}

static void any_tag_meets_control(MPI_Comm comm)
{
    int data, control;
    MPI_Message message;
    if (rank == 0) {
        // expect: message-race "any tag" "with tag 9"
        MPI_Mprobe(ANY, fixed() ? 1 : MPI_ANY_TAG, comm, &message, IGNORE);
        MPI_Mrecv(&data, 1, MPI_INT, &message, IGNORE);
        give_turn("control");
        MPI_Recv(&control, 1, MPI_INT, ANY, 9, comm, IGNORE);
    } else if (rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 1, comm);
    } else {
        await_turn("control");
        MPI_Ssend(&rank, 1, MPI_INT, 0, 9, comm);
    }
}

/* The probe may find one message, and the receive get another. */
static void probe_then_any(MPI_Comm comm)
{
    int data[4] = {0}, count;
    if (rank == 2)
        await_turn("probe");
    if (rank > 0)
        MPI_Send(data, 4 - rank, MPI_INT, 0, 0, comm);
    for (int i = 0; i < 2 && rank == 0; i++) {
        MPI_Status status;
        MPI_Probe(ANY, 0, comm, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        // expect: message-race "has 8 bytes, and this receive is for 12"
        MPI_Recv(data, count, MPI_INT, fixed() ? status.MPI_SOURCE : ANY, 0, comm, IGNORE);
        give_turn("probe");
    }
}

static void sparse_rounds(MPI_Comm comm)
{
    for (int round = 0; round < 2; round++) {
        int tag = fixed() ? round : 0, is_sent = 0, is_done = 0, is_found, value;
        MPI_Request send, barrier;
        MPI_Issend(&round, 1, MPI_INT, (rank + 1) % 3, tag, comm, &send);
        while (!is_done) {
            MPI_Status status;
            MPI_Iprobe(ANY, tag, comm, &is_found, &status); // expect: message-race "MPI_Ibarrier"
            if (is_found)
                MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, tag, comm, IGNORE);
            MPI_Test(is_sent ? &barrier : &send, is_sent ? &is_done : &is_found, IGNORE);
            if (!is_sent && (is_sent = is_found))
                MPI_Ibarrier(comm, &barrier);
        }
    }
}

/* The ranks are far into the run, and the racing message has come a long way. */
static void after_many_steps(MPI_Comm comm)
{
    int value = 0, other;
    for (int step = 0; step < 3000; step++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % 3, 5, (rank + 2) % 3, 5, comm,
                             IGNORE);
    if (rank == 0) {
        if (!fixed())
            MPI_Send(&value, 1, MPI_INT, 1, 6, comm);
        MPI_Recv(&value, 1, MPI_INT, ANY, 0, comm, IGNORE); // expect: message-race
        give_turn("steps");
        if (fixed())
            MPI_Send(&value, 1, MPI_INT, 1, 6, comm);
        MPI_Recv(&other, 1, MPI_INT, 2, 0, comm, IGNORE);
    } else if (rank == 1) {
        MPI_Send(&value, 1, MPI_INT, 0, 0, comm);
        MPI_Recv(&value, 1, MPI_INT, 0, 6, comm, IGNORE);
        MPI_Send(&value, 1, MPI_INT, 2, 6, comm);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 1, 6, comm, IGNORE);
        await_turn("steps");
        MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run_patterns((void (*const[])(MPI_Comm)){
        length_and_body, swapped, named_later, reduction_between_rounds, halo_in_a_loop,
        halo_on_two_lines, two_exchanges, any_tag_meets_control, probe_then_any, sparse_rounds,
        after_many_steps, NULL});
    MPI_Finalize();
    return 0;
}
