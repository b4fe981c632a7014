// The records behind a long array are remembered from call to call. Each bug here comes after many
// correct calls on the same array.
// ranks: 1
// options: --halt-on-error --level=local | --halt-on-error
// scenarios: correct
// twin: none
#include "case.h"

enum { COUNT = 300, ROUNDS = 1000 };

static int cells[COUNT];
static MPI_Request requests[COUNT];

static void post(int index)
{
    MPI_Irecv(&cells[index], 1, MPI_INT, 0, index, MPI_COMM_SELF, &requests[index]);
}

static void deliver(int index)
{
    MPI_Send(&index, 1, MPI_INT, 0, index, MPI_COMM_SELF);
}

static void poll_in_vain(void)
{
    int index, is_done;
    // expect[twice]: request-misuse "same request twice" "array_of_requests[200]"
    // expect[stale]: freed-handle "array_of_requests[9]"
    // expect[put-back]: freed-handle "array_of_requests[9]"
    // expect[garbage]: invalid-handle "array_of_requests[299]"
    MPI_Testany(COUNT, requests, &index, &is_done, MPI_STATUS_IGNORE);
    REQUIRE(!is_done);
}

static void serve(void)
{
    for (int round = 0, index; round < ROUNDS; round++) {
        deliver(round * 7 % COUNT);
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        REQUIRE(index == round * 7 % COUNT && cells[index] == index);
        post(index);
        poll_in_vain();
    }
}

static void repeat_a_handle(void)
{
    MPI_Request third = requests[3];
    requests[3] = requests[200];
    if (!scenario("twice"))
        requests[200] = third;
    poll_in_vain();
    requests[200] = requests[3];
    requests[3] = third;
}

static void keep_a_completed_handle(void)
{
    int index;
    MPI_Request copy = requests[9];
    deliver(9);
    MPI_Wait(&copy, MPI_STATUS_IGNORE); // related[stale]: completed here
    if (!scenario("stale"))
        requests[9] = MPI_REQUEST_NULL;
    poll_in_vain();

    post(9);
    copy = requests[9];
    deliver(9);
    MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE); // related[put-back]: completed here
    if (scenario("put-back"))
        requests[9] = copy;
    poll_in_vain();
    post(9);
}

static void receive_into_frame(void)
{
    int room[4096];
    MPI_Irecv(room, 1, MPI_INT, 0, 5, MPI_COMM_SELF, &requests[5]); // expect[frame]: freed-in-use
    poll_in_vain();
    poll_in_vain();
    if (scenario("frame"))
        return;
    deliver(5);
    MPI_Wait(&requests[5], MPI_STATUS_IGNORE);
    post(5);
}

static void leave_a_frame(void)
{
    deliver(5);
    MPI_Wait(&requests[5], MPI_STATUS_IGNORE);
    receive_into_frame();
    poll_in_vain();
    REQUIRE(!scenario("frame"));
}

// The array shrinks, and its last handle fills each gap.
static void drain(void)
{
    for (int count = COUNT, done, indices[COUNT]; count > 0; count--) {
        deliver(count * 11 % COUNT);
        MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
        REQUIRE(done == 1);
        requests[indices[0]] = requests[count - 1];
    }
}

static void restart_persistent(void)
{
    int index;
    for (int each = 0; each < COUNT; each++)
        MPI_Recv_init(&cells[each], 1, MPI_INT, 0, each, MPI_COMM_SELF, &requests[each]);
    MPI_Startall(COUNT, requests);
    for (int round = 0; round < ROUNDS + COUNT; round++) {
        deliver(round % COUNT);
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        if (round < ROUNDS)
            MPI_Start(&requests[index]);
    }
    for (int each = 0; each < COUNT; each++)
        MPI_Request_free(&requests[each]);
}

// These sends all get one value, and reach the array through one variable.
static void replace_shared_sends(void)
{
    MPI_Request made;
    for (int round = 0, index; round < ROUNDS + COUNT; round++) {
        if (round < COUNT)
            index = round;
        else
            MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        if (round >= ROUNDS)
            continue;
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &made);
        requests[index] = made;
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int index = 0; index < COUNT; index++)
        post(index);
    serve();
    repeat_a_handle();
    keep_a_completed_handle();
    leave_a_frame();
    if (scenario("garbage"))
        requests[COUNT - 1] = (MPI_Request)8;
    poll_in_vain();
    drain();
    restart_persistent();
    replace_shared_sends();
    MPI_Finalize();
    return 0;
}
