// flags: -fopenmp
// compiler[serialized,probe]: gcc | clang
// options: --halt-on-error
// env: OMP_WAIT_POLICY=passive
// ranks: 1
// ranks[collective,window]: 2
// Two pieces of work are a pause apart, so their calls seldom overlap. A dependence orders them in
// the twin. Whichever comes second is reported, on one thread or on two.
#include "case.h"

#include <unistd.h>

static MPI_Datatype pair;
static MPI_Win window;
static MPI_Request request, shared_request;
static int values[2], received[4];

static void work(int index)
{
    int flag;
    if (scenario("serialized")) {
        // expect[serialized]: thread-level "during another thread's call"
        // related[serialized]: the other thread's call
        MPI_Comm_rank(MPI_COMM_WORLD, &flag);
    } else if (scenario("collective")) {
        MPI_Barrier(MPI_COMM_WORLD); // expect[collective]: thread-level "in a collective call"
    } else if (scenario("window")) {
        MPI_Win_fence(0, window); // expect[window]: thread-level "a window on which"
    } else if (scenario("request")) {
        MPI_Request copy = request;
        // expect[request]: thread-level "waiting for or testing"
        MPI_Test(&copy, &flag, MPI_STATUS_IGNORE);
    } else if (scenario("variable")) {
        // expect[variable]: thread-level "request variable"
        MPI_Isend(values, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &shared_request);
        // allow[variable]: thread-level consequence "request variable"
        MPI_Wait(&shared_request, MPI_STATUS_IGNORE);
    } else if (scenario("buffer")) {
        // expect[buffer]: buffer-overlap "another thread's MPI_Recv"
        MPI_Recv(&received[index], 2, MPI_INT, 0, 1 + index, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (scenario("probe")) {
        MPI_Probe(0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // related[probe]: probed here
        // expect[probe]: thread-level warning "another thread can take first"
        MPI_Recv(&received[2 * index], 2, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (index == 0) {
        MPI_Type_size(pair, &flag);
    } else {
        MPI_Datatype copy = pair;
        MPI_Type_free(&copy); // expect-anywhere[free]: freed-handle
    }
}

int main(int argc, char **argv)
{
    int provided, turns[2];
    int step = !fixed(); // NOLINT(clang-analyzer-deadcode.DeadStores): a pragma reads it
    MPI_Init_thread(&argc, &argv,
                    scenario("serialized") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Request sends[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int index = 0; index < 2 && (scenario("buffer") || scenario("probe")); index++)
        MPI_Isend(values, 2, MPI_INT, 0, scenario("probe") ? 3 : 1 + index, MPI_COMM_WORLD,
                  &sends[index]);
    if (scenario("request"))
        MPI_Irecv(received, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    if (scenario("window"))
        MPI_Win_create(values, sizeof values, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (scenario("free"))
        MPI_Type_contiguous(2, MPI_INT, &pair);

#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(inout : turns[0])
        work(0);
#pragma omp task depend(inout : turns[step])
        {
            usleep(20000);
            work(1);
        }
    }

    if (scenario("request")) {
        MPI_Send(values, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (scenario("window"))
        MPI_Win_free(&window);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Finalize();
    return 0;
}
