/* Rank 0 takes a message from each of ranks 1 and 2 in every way that depends on timing, and prints
 * what it saw. With the argument "reversed" the senders go in the other order, and sooner. */
#include "case.h"

#include <unistd.h>

#define ANY MPI_ANY_SOURCE
#define WORLD MPI_COMM_WORLD

static int values[2], tag;
static MPI_Request requests[2];
static MPI_Status status, statuses[2];

static void show(const char *what, int a, int b)
{
    printf("%s %d %d\n", what, a, b);
}

static void post_both(int first_source, int second_source)
{
    MPI_Irecv(&values[0], 1, MPI_INT, first_source, tag, WORLD, &requests[0]);
    MPI_Irecv(&values[1], 1, MPI_INT, second_source, tag, WORLD, &requests[1]);
}

static void receive_any(void)
{
    MPI_Recv(values, 1, MPI_INT, ANY, MPI_ANY_TAG, WORLD, &status); // first wildcard
    show("recv", status.MPI_SOURCE, status.MPI_TAG);
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, values, 1, MPI_INT, ANY, tag, WORLD,
                 MPI_STATUS_IGNORE);
}

static void exchange(void)
{
    MPI_Sendrecv_replace(values, 1, MPI_INT, MPI_PROC_NULL, 0, ANY, tag, WORLD, &status);
    show("sendrecv", status.MPI_SOURCE, values[0]);
    MPI_Recv(values, 1, MPI_INT, ANY, tag, WORLD, MPI_STATUS_IGNORE);
}

static void complete_backwards(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&values[i], 1, type, ANY, tag, WORLD, &requests[i]);
    MPI_Type_free(&type);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    REQUIRE(requests[0] == MPI_REQUEST_NULL);
    show("irecv", values[0], values[1]);
}

static void start_twice(void)
{
    MPI_Recv_init(values, 1, MPI_INT, ANY, tag, WORLD, requests);
    MPI_Request copy = requests[0];
    for (int i = 0; i < 2; i++) {
        MPI_Startall(1, requests);
        MPI_Wait(&copy, &status);
        REQUIRE(copy == requests[0]);
        show("persistent", status.MPI_SOURCE, values[0]);
    }
    MPI_Request_free(requests);
}

static void probe(void)
{
    int polls = 0;
    MPI_Probe(ANY, tag, WORLD, &status);
    MPI_Recv(values, 1, MPI_INT, status.MPI_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
    for (int is_found = 0; !is_found; polls++)
        MPI_Iprobe(ANY, tag, WORLD, &is_found, &status);
    show("probe", values[0], polls);
    MPI_Recv(values, 1, MPI_INT, status.MPI_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
}

static void probe_matched(void)
{
    int polls = 0;
    MPI_Message message;
    for (int is_found = 0; !is_found; polls++)
        MPI_Improbe(ANY, tag, WORLD, &is_found, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(values, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    show("improbe", values[0], polls);
    MPI_Mprobe(ANY, tag, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(values, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void test(void)
{
    int polls = 0, more_polls = 0;
    post_both(ANY, ANY);
    for (int is_over = 0; !is_over; polls++)
        MPI_Request_get_status(requests[0], &is_over, MPI_STATUS_IGNORE);
    for (int is_over = 0; !is_over; polls++)
        MPI_Test(requests, &is_over, MPI_STATUS_IGNORE);
    for (int is_over = 0; !is_over; more_polls++)
        MPI_Testall(2, requests, &is_over, statuses);
    show("test", polls, more_polls);
    show("tested", values[0], statuses[1].MPI_SOURCE);
}

static void take_any(void)
{
    int index, polls = 0;
    post_both(1, 2);
    MPI_Waitany(2, requests, &index, &status);
    show("waitany", index, status.MPI_SOURCE);
    for (int is_over = 0; !is_over; polls++)
        MPI_Testany(2, requests, &index, &is_over, &status);
    show("testany", index, polls);
    MPI_Waitany(2, requests, &index, &status);
    REQUIRE(index == MPI_UNDEFINED);
}

static void take_some(void)
{
    int count, indices[2], polls = 0;
    post_both(1, 2);
    MPI_Waitsome(2, requests, &count, indices, statuses);
    show("waitsome", count, statuses[0].MPI_SOURCE);
    for (; count != MPI_UNDEFINED; polls++)
        MPI_Testsome(2, requests, &count, indices, statuses);
    show("testsome", polls, 0);
}

/* Each order has one cancel that works, and one that comes too late. */
static void cancel(void)
{
    int is_cancelled;
    for (int source = 1; source <= 2; source++) {
        MPI_Irecv(values, 1, MPI_INT, source, tag, WORLD, requests);
        if (scenario("reversed") == (source == 1))
            for (int i = 0; i < 2; i++, usleep(20000))
                MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF,
                             &status);
        MPI_Cancel(requests);
        MPI_Wait(requests, &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        show("cancel", source, is_cancelled);
        if (is_cancelled)
            MPI_Recv(values, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
    }
}

static void test_window(int rank)
{
    MPI_Win window;
    MPI_Group world, other;
    int polls = 0, *memory;
    MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &(int){!rank}, &other);
    if (rank == 0) {
        MPI_Win_post(other, 0, window);
        for (int is_over = 0; !is_over; polls++)
            MPI_Win_test(window, &is_over);
        show("window", polls, 0);
    } else if (rank == 1) {
        MPI_Win_start(other, 0, window);
        MPI_Win_complete(window);
    }
    MPI_Group_free(&world);
    MPI_Group_free(&other);
    MPI_Win_free(&window);
}

static void send_in_turn(int rank)
{
    bool is_first = rank == (scenario("reversed") ? 2 : 1);
    if (!is_first)
        MPI_Recv(NULL, 0, MPI_INT, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    usleep(scenario("reversed") ? 500 : 2000);
    MPI_Isend(&rank, 1, MPI_INT, 0, tag, WORLD, requests);
    if (is_first)
        MPI_Send(NULL, 0, MPI_INT, 3 - rank, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static void (*const ways[])(void) = {
        receive_any,   exchange, complete_backwards, start_twice, probe,
        probe_matched, test,     take_any,           take_some,   cancel};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (tag = 0; tag < (int)(sizeof ways / sizeof *ways); tag++) {
        MPI_Barrier(WORLD);
        if (rank == 0)
            ways[scenario("otherwise") && tag == 2 ? 0 : tag]();
        else
            send_in_turn(rank);
    }
    test_window(rank);
    MPI_Finalize();
    return 0;
}
