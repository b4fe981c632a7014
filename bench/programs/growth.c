/* Ordinary patterns in which many things are alive at once. ITERATIONS says how many, so a checker
 * that visits all of them in each call takes a hundred times as long for ten times as many. */
#include "bench.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>

#define WORLD MPI_COMM_WORLD
#define PEER (rank ^ 1)

/* Runs the statement after it once, on the clock. */
#define TIMED() for (bool is_on = start_clock(); is_on; is_on = stop_clock())
#define EACH(i) for (int i = 0; i < iterations; i++) /* NOLINT(bugprone-macro-parentheses) */

static double *values;
static MPI_Request *requests;

static bool start_clock(void)
{
    MPI_Barrier(WORLD);
    started = MPI_Wtime();
    return true;
}

static bool stop_clock(void)
{
    elapsed = MPI_Wtime() - started;
    return false;
}

static void allocate(long values_for_each)
{
    values = bench_filled(values_for_each * iterations * sizeof *values);
    requests = bench_filled(2 * iterations * sizeof(MPI_Request));
}

static void swap(MPI_Comm communicator, const void *out)
{
    double in;
    MPI_Sendrecv(out, 1, MPI_DOUBLE, PEER, 0, &in, 1, MPI_DOUBLE, PEER, 0, communicator,
                 MPI_STATUS_IGNORE);
}

static MPI_Datatype column_of(int rows)
{
    MPI_Datatype column;
    MPI_Type_vector(rows, 1, iterations, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    return column;
}

enum completion { REVERSE, WAITANY, WAITSOME, TESTANY, TESTSOME, TESTALL };

static int complete_some(enum completion how, int done, int *indices)
{
    int count = iterations, found = 1;
    if (how == REVERSE)
        MPI_Wait(&requests[count - 1 - done], MPI_STATUS_IGNORE);
    else if (how == WAITANY)
        MPI_Waitany(count, requests, indices, MPI_STATUS_IGNORE);
    else if (how == WAITSOME)
        MPI_Waitsome(count, requests, &found, indices, MPI_STATUSES_IGNORE);
    else if (how == TESTANY)
        MPI_Testany(count, requests, indices, &found, MPI_STATUS_IGNORE);
    else if (how == TESTSOME)
        MPI_Testsome(count, requests, &found, indices, MPI_STATUSES_IGNORE);
    else
        MPI_Testall(count, requests, &found, MPI_STATUSES_IGNORE);
    return how == TESTALL ? found * count : found;
}

static void drain(long how)
{
    allocate(1);
    int *indices = bench_filled(iterations * sizeof *indices);
    TIMED () {
        EACH (i)
            if (rank == 0)
                MPI_Irecv(&values[i], 1, MPI_DOUBLE, 1, 0, WORLD, &requests[i]);
        MPI_Barrier(WORLD);
        for (int done = 0; done < iterations && rank == 0;)
            done += complete_some(how, done, indices);
        EACH (i)
            if (rank == 1)
                MPI_Send(&values[i], 1, MPI_DOUBLE, 0, 0, WORLD);
    }
    free(indices);
}

/* Messages pile up on one communicator, as sends or as receives, while another is in use. */
static void backlog(long source)
{
    allocate(1);
    MPI_Comm later;
    MPI_Comm_dup(WORLD, &later);
    bool sends_early = source == MPI_PROC_NULL;
    TIMED () {
        EACH (i) {
            if (sends_early)
                MPI_Isend(&values[i], 1, MPI_DOUBLE, PEER, 0, later, &requests[i]);
            else
                MPI_Irecv(&values[i], 1, MPI_DOUBLE, source ? source : PEER, 0, later,
                          &requests[i]);
            swap(WORLD, &(double){0});
        }
        EACH (i) {
            if (sends_early)
                MPI_Recv(&(double){0}, 1, MPI_DOUBLE, PEER, 0, later, MPI_STATUS_IGNORE);
            else
                MPI_Send(&(double){0}, 1, MPI_DOUBLE, PEER, 0, later);
        }
        MPI_Waitall(iterations, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Comm_free(&later);
}

static void persistent(long steps)
{
    allocate(2);
    EACH (i) {
        MPI_Recv_init(&values[i], 1, MPI_DOUBLE, PEER, 0, WORLD, &requests[i]);
        MPI_Send_init(&values[iterations + i], 1, MPI_DOUBLE, PEER, 0, WORLD,
                      &requests[iterations + i]);
    }
    TIMED ()
        for (int step = 0; step < steps; step++) {
            MPI_Startall(2 * iterations, requests);
            MPI_Waitall(2 * iterations, requests, MPI_STATUSES_IGNORE);
        }
    for (int i = 0; i < 2 * iterations; i++)
        MPI_Request_free(&requests[i]);
}

static void columns(long rows)
{
    allocate(rows);
    MPI_Datatype column = column_of(rows);
    TIMED () {
        EACH (i) {
            if (rank == 0)
                MPI_Irecv(&values[i], 1, column, 1, 0, WORLD, &requests[i]);
            else
                MPI_Isend(&values[i], 1, column, 0, 0, WORLD, &requests[i]);
        }
        MPI_Waitall(iterations, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Type_free(&column);
}

static int compare_cells(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* One array is dealt at random to the send and receive lists of all neighbours. */
static void indexed_halo(long is_sorted)
{
    enum { LISTS = 2 * 26, STEPS = 20 };
    allocate(LISTS);
    int *cells = bench_filled(LISTS * iterations * sizeof *cells);
    for (int i = 0; i < LISTS * iterations; i++) {
        long other = random() % (i + 1);
        cells[i] = cells[other];
        cells[other] = i;
    }
    for (int list = 0; list < LISTS && is_sorted; list++)
        qsort(cells + list * iterations, iterations, sizeof *cells, compare_cells);
    MPI_Datatype types[LISTS];
    MPI_Request pending[LISTS];
    TIMED () {
        for (int list = 0; list < LISTS; list++) {
            MPI_Type_create_indexed_block(iterations, 1, cells + list * iterations, MPI_DOUBLE,
                                          &types[list]);
            MPI_Type_commit(&types[list]);
        }
        for (int step = 0; step < STEPS; step++) {
            for (int list = 0; list < LISTS / 2; list++)
                MPI_Irecv(values, 1, types[list], PEER, 0, WORLD, &pending[list]);
            for (int list = LISTS / 2; list < LISTS; list++)
                MPI_Isend(values, 1, types[list], PEER, 0, WORLD, &pending[list]);
            MPI_Waitall(LISTS, pending, MPI_STATUSES_IGNORE);
        }
    }
    for (int list = 0; list < LISTS; list++)
        MPI_Type_free(&types[list]);
    free(cells);
}

static MPI_Win window_of(long values_for_each)
{
    MPI_Win window;
    double *base;
    MPI_Aint bytes = values_for_each * iterations * sizeof *base;
    MPI_Win_allocate(bytes, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
    memset(base, 0, bytes);
    return window;
}

static void column_accesses(long accumulates)
{
    enum { ROWS = 4 };
    allocate(ROWS);
    MPI_Win window = window_of(ROWS);
    MPI_Datatype column = column_of(ROWS);
    MPI_Win_fence(0, window);
    TIMED () {
        EACH (i) {
            const double *data = values + (size_t)ROWS * i;
            if (accumulates)
                MPI_Accumulate(data, ROWS, MPI_DOUBLE, 0, i, 1, column, MPI_SUM, window);
            else
                MPI_Put(data, ROWS, MPI_DOUBLE, PEER, i, 1, column, window);
        }
        MPI_Win_fence(0, window);
    }
    MPI_Type_free(&column);
    MPI_Win_free(&window);
}

static void scattered_gets(long prime)
{
    allocate(2);
    MPI_Win window = window_of(2);
    TIMED () {
        MPI_Win_lock_all(0, window);
        EACH (i)
            MPI_Get(&values[2L * i], 1, MPI_DOUBLE, PEER, 2 * (i * prime % iterations), 1,
                    MPI_DOUBLE, window);
        MPI_Win_unlock_all(window);
    }
    MPI_Win_free(&window);
}

static void idle_windows(long reductions_for_each)
{
    allocate(1);
    MPI_Win *windows = bench_filled(iterations * sizeof(MPI_Win));
    EACH (i)
        MPI_Win_create(&values[i], sizeof *values, 1, MPI_INFO_NULL, WORLD, &windows[i]);
    TIMED ()
        for (long i = 0; i < reductions_for_each * iterations; i++)
            MPI_Allreduce(MPI_IN_PLACE, &(double){0}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    EACH (i)
        MPI_Win_free(&windows[i]);
    free(windows);
}

static void communicators(long rounds)
{
    MPI_Comm *all = bench_filled(iterations * sizeof(MPI_Comm));
    EACH (i)
        MPI_Comm_dup(WORLD, &all[i]);
    TIMED ()
        for (int round = 0; round < rounds; round++)
            EACH (i)
                swap(all[i], &(double){0});
    EACH (i)
        MPI_Comm_free(&all[i]);
    free(all);
}

static void mapped_files(long bytes)
{
    int file = open("/proc/self/exe", O_RDONLY);
    TIMED ()
        EACH (i)
            swap(WORLD, mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0));
}

static void reserved_blocks(long bytes)
{
    static char *volatile block;
    TIMED ()
        EACH (i) {
            block = malloc(bytes);
            *block = 1;
        }
}

/* A wrong program. */
static void forgotten_waits(long tag)
{
    static double in;
    TIMED ()
        EACH (i) {
            MPI_Irecv(&in, 1, MPI_DOUBLE, PEER, tag, WORLD, &(MPI_Request){0});
            MPI_Ssend(&(double){0}, 1, MPI_DOUBLE, PEER, tag, WORLD);
        }
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"wait-reverse", drain, REVERSE},
        {"waitany", drain, WAITANY},
        {"waitsome", drain, WAITSOME},
        {"testany", drain, TESTANY},
        {"testsome", drain, TESTSOME},
        {"testall", drain, TESTALL},
        {"early-sends", backlog, MPI_PROC_NULL},
        {"standing-receives", backlog, 0},
        {"standing-wildcards", backlog, MPI_ANY_SOURCE},
        {"persistent", persistent, 10},
        {"columns", columns, 16},
        {"indexed-halo", indexed_halo, true},
        {"unsorted-halo", indexed_halo, false},
        {"column-puts", column_accesses, false},
        {"column-accumulates", column_accesses, true},
        {"scattered-gets", scattered_gets, 7919},
        {"idle-windows", idle_windows, 40},
        {"communicators", communicators, 20},
        {"mapped-files", mapped_files, 4096},
        {"reserved-blocks", reserved_blocks, 30000},
        {"forgotten-waits", forgotten_waits, 0},
        {0},
    };
    return bench_main(argc, argv, workloads);
}
