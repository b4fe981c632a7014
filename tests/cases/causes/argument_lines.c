// A finding quotes the lines that give a wrong argument its value, also through wrappers.
// stderr[wrong]: 1 more finding has the same cause
#include "case.h"

static int rank, size, cells[8], received[8];

__attribute__((noinline)) static int send_cells(int count, int to, int tag)
{
    // expect[wrong]: invalid-argument "dest is `right`, set at" "int right = size - fixed();"
    // expect[wrong]: invalid-argument "tag is passed down as `-7+7*fixed()` from"
    return !MPI_Send(cells, count, MPI_INT, to, tag, MPI_COMM_WORLD);
}

static void pass_wrong_values(void)
{
    int right = size - fixed();
    if (rank != 0)
        return;
    send_cells(1, right, 0);
    send_cells(1, 1, -7 + 7 * fixed());
}

// Open MPI reports no error for this.
static void send_too_much_to_self(void)
{
    struct {
        int count;
    } box = {0};
    MPI_Request request;
    box.count = 2;
    box.count += 6 * fixed();
    // expect[wrong]: truncation "the receive's count is `box.count`, set" "box.count += 6"
    MPI_Irecv(received, box.count, MPI_INT, rank, 1, MPI_COMM_WORLD, &request);
    MPI_Send(cells, 8, MPI_INT, rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send_other_type(void)
{
    MPI_Datatype pair;
    static float floats[2];
    MPI_Type_contiguous(2, MPI_FLOAT, &pair); // related[wrong]: the sender's datatype created here
    MPI_Type_commit(&pair);
    if (rank == 0)
        MPI_Send(floats, 1, pair, 1, 2, MPI_COMM_WORLD);
    else if (fixed())
        MPI_Recv(floats, 2, MPI_FLOAT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        // expect[wrong]: type-mismatch
        MPI_Recv(received, 2, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}

static void start_receive(int tag, MPI_Request *request)
{
    // expect[wrong]: pending-request "next wait or test for that" "MPI_Waitall(2 * fixed(),"
    MPI_Irecv(&received[tag], 1, MPI_INT, rank, tag, MPI_COMM_WORLD, request);
}

static void start_another(int tag, MPI_Request *request)
{
    // expect[wrong]: pending-request
    MPI_Irecv(&received[tag], 1, MPI_INT, rank, tag, MPI_COMM_WORLD, request);
}

static void wait_for_none(void)
{
    MPI_Request requests[2];
    start_receive(5, &requests[0]);
    start_another(6, &requests[1]);
    for (int tag = 5; tag <= 6; tag++)
        MPI_Send(cells, 1, MPI_INT, rank, tag, MPI_COMM_WORLD);
    MPI_Waitall(2 * fixed(), requests, MPI_STATUSES_IGNORE);
}

static void use_other_tag(void)
{
    int sent_tag = 3;
    int wanted_tag = fixed() ? 3 : 4;
    if (rank == 0)
        MPI_Send(cells, 1, MPI_INT, 1, sent_tag, MPI_COMM_WORLD);
    else
        // expect[tag]: deadlock "int sent_tag = 3;" "the receive's tag is `wanted_tag`, set"
        MPI_Recv(cells, 1, MPI_INT, 0, wanted_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (scenario("wrong")) {
        pass_wrong_values();
        for (int i = 0; i < 2 && rank == 1 && fixed(); i++)
            MPI_Recv(cells, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        send_too_much_to_self();
        send_other_type();
        wait_for_none();
    }
    if (scenario("tag"))
        use_other_tag();
    MPI_Finalize();
    return 0;
}
