// In a steady loop the ranks predict each other's digests. The last round is bad.
// ranks: 3
// ranks[root]: 3 | 2
#include "case.h"

enum { ROUNDS = 40 };

static int rank, size, *cells;
static MPI_Comm other;
static MPI_Win win;

static void compare(int round, bool is_bad)
{
    int sum, value = round, next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(sum == round * size);
    if (round > ROUNDS / 2)
        MPI_Sendrecv(&value, 1, MPI_INT, next, 0, &sum, 1, MPI_INT, previous, 0, other,
                     MPI_STATUS_IGNORE);
    /* The digest is the predicted one, but of another communicator. */
    // expect[communicator]: deadlock
    MPI_Barrier(is_bad && scenario("communicator") ? MPI_COMM_WORLD : other);
    // expect[root]: collective-mismatch "root"
    MPI_Bcast(&value, 1, MPI_INT, is_bad && scenario("root"), other);
}

static void fence(bool is_bad)
{
    if (!scenario("assertion")) {
        // expect[race]: rma-race
        MPI_Put(&rank, 1, MPI_INT, 0, is_bad && scenario("race") ? 0 : rank, 1, MPI_INT, win);
    }
    // expect[assertion]: rma-epoch "disagree"
    MPI_Win_fence(scenario("assertion") && !is_bad ? MPI_MODE_NOPRECEDE : 0, win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    bool has_window = scenario("race") || scenario("assertion");
    if (has_window) {
        MPI_Win_allocate(4 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, other, &cells, &win);
        MPI_Win_fence(0, win);
    }
    for (int round = 1; round <= ROUNDS; round++) {
        bool is_bad = round == ROUNDS && rank == 1 && !fixed();
        if (has_window)
            fence(is_bad);
        else
            compare(round, is_bad);
    }
    if (has_window)
        MPI_Win_free(&win);
    MPI_Comm_free(&other);
    return MPI_Finalize();
}
