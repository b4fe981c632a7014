/* Each fault comes only when many messages, receives or collectives have gone before it. */
// ranks: 2
// twin[any-deadlock]: none
#include "case.h"

enum { COUNT = 600, MAX_LENGTH = 16, TAGS = 5 };

static const MPI_Comm world = MPI_COMM_WORLD;
static int rank;
static char out[4 * MAX_LENGTH], in[COUNT][4 * MAX_LENGTH]; /* untyped */
static MPI_Request requests[2 * COUNT];
static unsigned short seed[3] = {7, 8, 9};

static int draw(int limit)
{
    return (int)(nrand48(seed) % limit);
}

static void ping_pong(int count, int first_tag, int tag_step)
{
    for (int i = 0, tag = first_tag; i < count; i++, tag += tag_step) {
        if (rank == 0)
            MPI_Send(out, 1, MPI_INT, 1, tag, world);
        MPI_Recv(in[0], 1, MPI_INT, !rank, tag, world, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(out, 1, MPI_INT, 0, tag, world);
    }
}

/* A receive and a message stand while thousands of other tags come and go. */
static void many_tags(void)
{
    MPI_Datatype type = fixed() ? MPI_INT : MPI_FLOAT;
    if (rank == 0)
        MPI_Isend(out, 1, MPI_INT, 1, 0, world, requests);
    else
        MPI_Irecv(in[1], 1, type, 0, 1, world, requests); // expect[tags]: type-mismatch "tag 1"
    ping_pong(3000, 2, 1);
    if (rank == 0)
        MPI_Send(out, 1, MPI_INT, 1, 1, world);
    else
        MPI_Recv(in[0], 1, type, 0, 0, world, MPI_STATUS_IGNORE); // expect[tags]: type-mismatch
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void complete_in_style(int style)
{
    int order[COUNT], done = 0;
    for (int i = 0; i < COUNT; i++) {
        int other = style == 0 ? i : draw(i + 1);
        order[i] = i > other ? order[other] : 0;
        order[other] = style == 0 ? COUNT - 1 - i : i;
    }
    for (int i = 0; i < COUNT && rank == 1; i++) {
        if (style < 2 || i < COUNT / 8)
            MPI_Wait(&requests[order[i]], MPI_STATUS_IGNORE);
        else if (style == 2)
            MPI_Waitany(COUNT, requests, &done, MPI_STATUS_IGNORE);
        else if (style == 3)
            MPI_Testsome(COUNT, requests, &done, order, MPI_STATUSES_IGNORE);
        else
            MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
    }
    if (rank == 1)
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

/* The n-th message meets the n-th receive, whatever that leaves open. Types and lengths are drawn,
 * so any other pairing would be a finding. */
static void shuffled(void)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < COUNT; i++) {
            int tag = draw(TAGS), length = 1 + draw(MAX_LENGTH);
            int source = draw(4) ? 0 : MPI_ANY_SOURCE, wanted = draw(4) ? tag : MPI_ANY_TAG;
            MPI_Datatype type = draw(2) ? MPI_INT : MPI_UNSIGNED;
            if (rank == 0)
                MPI_Send(out, length, type, 1, tag, world);
            if (round == 7 && i == COUNT / 2 && !fixed())
                type = MPI_FLOAT;
            if (rank == 1)
                // expect[shuffled]: type-mismatch "MPI_FLOAT" count=1
                MPI_Irecv(in[i], MAX_LENGTH, type, source, wanted, world, &requests[i]);
        }
        complete_in_style(round % 5);
    }
}

static void any_of_many(void)
{
    int index;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    int unsent = scenario("any-deadlock"), longer = scenario("any") && !fixed();
    for (int i = 0; i < COUNT && rank == 1; i++)
        MPI_Irecv(in[i], 1, MPI_INT, 0, i, world, &requests[i]); // expect[any]: truncation
    for (int i = 0; i < COUNT - unsent && rank == 0; i++)
        MPI_Send(out, 1 + (longer && i == COUNT - 9), MPI_INT, 1, i, world);
    for (int i = 0; i < COUNT && rank == 1; i++)
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
    // expect-anywhere[any-deadlock]: deadlock "MPI_Waitany"
    MPI_Barrier(world);
}

/* The cycle goes through a message that thousands of others have overtaken. */
static void overtaken(void)
{
    if (rank == 0)
        // expect[overtaken]: potential-deadlock
        MPI_Isend(out, 1, MPI_INT, 1, 1, world, requests);
    ping_pong(8000, 0, 0);
    if (rank == 0) {
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Send(out, 1, MPI_INT, 1, 2, world);
    }
    for (int i = 0; i < 2 && rank == 1; i++)
        MPI_Recv(in[0], 1, MPI_INT, 0, fixed() ? 1 + i : 2 - i, world, MPI_STATUS_IGNORE);
    ping_pong(2000, 0, 0);
}

/* In one round, a send in the middle of the array is received only after the wait. */
static void halo(void)
{
    enum { WIDTH = 40 };
    for (int round = 0; round < 300; round++) {
        int late = round == 200 && !fixed() ? WIDTH / 2 : -1;
        for (int i = 0; i < WIDTH; i++)
            if (i != late)
                MPI_Irecv(in[i], 1, MPI_INT, !rank, i, world, &requests[WIDTH + i]);
        for (int i = 0; i < WIDTH; i++)
            // expect[halo]: potential-deadlock "tag 20"
            MPI_Isend(out, 1, MPI_INT, !rank, i, world, &requests[i]);
        MPI_Waitall(2 * WIDTH, requests, MPI_STATUSES_IGNORE);
        if (late >= 0)
            MPI_Recv(in[late], 1, MPI_INT, !rank, late, world, MPI_STATUS_IGNORE);
    }
}

/* A run of collectives takes no steps in the simulation, until a send comes between two. */
static void barriers(void)
{
    ping_pong(10, 0, 0);
    for (int i = 0; i < 2000; i++) {
        if (i == 1000 && rank == 0)
            // expect[barriers]: potential-deadlock
            MPI_Send(out, 1, MPI_INT, 1, 1, world);
        if (i == (fixed() ? 1000 : 1005) && rank == 1)
            MPI_Recv(in[0], 1, MPI_INT, 0, 1, world, MPI_STATUS_IGNORE);
        MPI_Barrier(world);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (scenario("tags"))
        many_tags();
    if (scenario("shuffled"))
        shuffled();
    if (scenario("any") || scenario("any-deadlock"))
        any_of_many();
    if (scenario("overtaken"))
        overtaken();
    if (scenario("halo"))
        halo();
    if (scenario("barriers"))
        barriers();
    return MPI_Finalize();
}
