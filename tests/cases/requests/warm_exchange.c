/* A line that repeats itself is checked by its plan, and requests that one wait ends get no records.
 * Each fault here comes after many correct rounds from the same lines. */
// options: --watchpoints=no
// options[local]: --watchpoints=no --level=local
// scenarios: other-ends
#include "case.h"

enum { ROUNDS = 60, LATE = 50, COUNT = 4, LENGTH = 4, MANY = 1500 };

static int rank;
static MPI_Request requests[2 * COUNT];

struct round {
    int *in;
    void *out;
    int step, length;
    MPI_Datatype type;
    MPI_Comm comm;
};

static int *filled(void)
{
    int *block = malloc(COUNT * LENGTH * sizeof *block);
    for (int i = 0; i < COUNT * LENGTH; i++)
        block[i] = i + 1;
    return block;
}

static void start(struct round r)
{
    for (int i = 0; i < COUNT; i++)
        // expect[local]: buffer-overlap
        // expect[overflow]: buffer-overflow
        // expect[type]: type-mismatch
        // expect[short]: truncation
        // expect[stale]: freed-handle "communicator"
        // expect[lost]: pending-request
        // related[again]: created here
        MPI_Irecv(r.in + i * r.step, r.length, MPI_INT, !rank, i, r.comm, &requests[i]);
    for (int i = 0; i < COUNT; i++)
        // expect[local]: uninit-payload warning
        // expect[stale]: freed-handle "communicator"
        // related[local]: pending operation started here
        MPI_Isend((int *)r.out + i * LENGTH, 2, r.type, !rank, i, r.comm, &requests[COUNT + i]);
    MPI_Barrier(MPI_COMM_WORLD); /* so that the wait is short */
}

static void finish(int count)
{
    // expect[local]: buffer-in-use
    // related[again]: completed here
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void late_round(struct round r, int number)
{
    bool is_wrong = !fixed() && rank == 0;
    if (scenario("local") && number == 0 && is_wrong)
        r.step = 1;
    if (scenario("local") && number == 1 && is_wrong)
        *(int *)r.out = *(volatile int *)malloc(64);
    if (scenario("overflow") && is_wrong)
        r.step = LENGTH + 1;
    static float reals[COUNT * LENGTH];
    if (scenario("type") && is_wrong)
        r.out = reals, r.type = MPI_FLOAT;
    if (scenario("short") && is_wrong)
        r.length = 1;
    start(r);
    if (scenario("local") && number == 2 && is_wrong)
        ((int *)r.out)[LENGTH]++;
    MPI_Request copy = requests[COUNT - 1];
    finish(2 * COUNT);
    if (scenario("again") && is_wrong)
        MPI_Wait(&copy, MPI_STATUS_IGNORE); // expect[again]: freed-handle
}

/* Whatever else ends such requests must find them, also after their communicator is freed. */
static void end_in_other_ways(struct round r)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Status statuses[2 * COUNT];
        int index, is_done = 0;
        MPI_Comm_dup(MPI_COMM_WORLD, &r.comm);
        start(r);
        if (round % 6 == 1)
            MPI_Comm_free(&r.comm);
        else if (round % 6 == 2)
            MPI_Waitany(2 * COUNT, requests, &index, MPI_STATUS_IGNORE);
        else if (round % 6 == 3)
            MPI_Waitall(COUNT, requests + COUNT, MPI_STATUSES_IGNORE);
        while (round % 6 == 4 && !is_done)
            MPI_Testall(2 * COUNT, requests, &is_done, MPI_STATUSES_IGNORE);
        MPI_Waitall(2 * COUNT, requests, statuses);
        REQUIRE(round % 6 || statuses[COUNT - 1].MPI_TAG == COUNT - 1);
        *(int *)r.out = r.in[0] + 1;
        if (r.comm != MPI_COMM_NULL)
            MPI_Comm_free(&r.comm);
    }
    static int many[MANY];
    static MPI_Request handles[MANY];
    for (int i = 0; i < MANY; i++)
        if (rank)
            MPI_Irecv(&many[i], 1, MPI_INT, 0, i, MPI_COMM_WORLD, &handles[i]);
        else
            MPI_Isend(&many[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &handles[i]);
    MPI_Waitall(MANY, handles, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct round r = {filled(), filled(), LENGTH, LENGTH, .type = MPI_INT};
    MPI_Comm_dup(MPI_COMM_WORLD, &r.comm);
    for (int round = 0; round < LATE; round++) {
        start(r);
        finish(2 * COUNT);
    }
    if (scenario("other-ends"))
        end_in_other_ways(r);
    for (int number = 0; number < (scenario("local") ? 3 : 1); number++)
        late_round(r, number);
    bool is_wrong = !fixed() && rank == 0;
    start(r);
    if (scenario("freed") && is_wrong)
        free(r.in); // expect[freed]: freed-in-use
    if (scenario("lost") && is_wrong)
        requests[0] = MPI_REQUEST_NULL;
    finish(2 * COUNT);
    MPI_Comm copy = r.comm;
    MPI_Comm_free(&copy);
    if (scenario("stale") && !fixed()) {
        start(r);
        finish(2 * COUNT);
    }
    return MPI_Finalize();
}
