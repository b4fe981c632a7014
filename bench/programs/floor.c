/* What no checker with mpiguard's checks can avoid, in plain MPI. Each workload takes turns between
 * the bare calls and the same calls with that work added, and prints the ratio of their times.
 * It takes an even number of ranks, which work in pairs. */
#include "bench.h"

enum { TURNS = 101, INBOX_BYTES = 3968, CELLS = 3200 };

static MPI_Comm private;
static MPI_Win window;
static int peer;
static long digest_bytes;

/* A mismatch must be known before the real call, which may hang on it. Other ranks' questions must
 * be heard meanwhile, so the receive takes any source and is polled. */
static void compare_arguments(void)
{
    static char digest[INBOX_BYTES], inbox[INBOX_BYTES];
    MPI_Request send, receive;
    MPI_Status status;
    MPI_Isend(digest, digest_bytes, MPI_BYTE, peer, 0, private, &send);
    MPI_Irecv(inbox, sizeof inbox, MPI_BYTE, MPI_ANY_SOURCE, 0, private, &receive);
    for (int has_arrived = 0; !has_arrived;)
        MPI_Test(&receive, &has_arrived, &status);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void allreduce(void)
{
    static double in = 1, out;
    MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* A triangular solve of a preconditioner, and the dot product after it. */
static void solver_step(void)
{
    static double field[CELLS], total;
    for (int cell = 1; cell < CELLS; cell++)
        field[cell] = 1 + 0.25 * field[cell - 1];
    for (int cell = CELLS - 1; cell > 0; cell--)
        field[cell - 1] -= 0.25 * field[cell];
    MPI_Allreduce(field, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void put_fence(void)
{
    static double data = 1;
    MPI_Put(&data, sizeof data, MPI_BYTE, peer, 0, sizeof data, MPI_BYTE, window);
    MPI_Win_fence(0, window);
}

static double seconds_of(void (*added)(void), void (*calls)(void))
{
    MPI_Barrier(MPI_COMM_WORLD);
    TIMED_LOOP () {
        if (added)
            added();
        calls();
    }
    return elapsed;
}

static int compare_doubles(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void print_ratio(void (*calls)(void), long bytes)
{
    double ratios[TURNS];
    digest_bytes = bytes;
    peer = rank ^ 1;
    MPI_Comm_dup(MPI_COMM_WORLD, &private);
    for (int turn = 0; turn < TURNS; turn++) {
        double bare = seconds_of(NULL, calls);
        ratios[turn] = seconds_of(compare_arguments, calls) / bare;
    }
    MPI_Comm_free(&private);
    qsort(ratios, TURNS, sizeof *ratios, compare_doubles);
    if (rank == 0)
        printf("%.2f times the bare calls\n", ratios[TURNS / 2]);
}

static void floor_of_allreduce(long bytes)
{
    print_ratio(allreduce, bytes);
}

static void floor_of_solver(long bytes)
{
    print_ratio(solver_step, bytes);
}

static void floor_of_fence(long bytes)
{
    char *base;
    MPI_Win_allocate(MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    print_ratio(put_fence, bytes);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"allreduce-8", floor_of_allreduce, 8},
        {"put-fence", floor_of_fence, 8},
        {"solver", floor_of_solver, 8},
        {0},
    };
    return bench_main(argc, argv, workloads);
}
