// Collectives that ranks make in different orders, and correct programs that look alike.
// ranks: 2
// ranks[rotation,correct]: 3
// flags: -O2
// flags[wrappers,correct-pair]: -O0 | -O2
// scenarios: correct correct-pair
#include "case.h"

#define WORLD MPI_COMM_WORLD
#define SUM(from, to) MPI_Allreduce(from, to, 1, MPI_INT, MPI_SUM, WORLD)

static int rank, size, cells = 5, ghosts = 7, faces = 9, zero, all_cells, all_ghosts, all_faces;
/* A store of a different number after each call keeps the optimiser from merging them. */
static volatile int mark;

static int total(int value)
{
    int sum;
    SUM(&value, &sum);
    return sum;
}

static void add_up(const int *value, int *sum)
{
    SUM(value, sum);
}

static void count_cells(void)
{
    all_cells = total(cells); // expect[wrappers]: crossed-calls ranks=0,1
}

static void count_ghosts(void)
{
    all_ghosts = total(ghosts); // related[wrappers]: it meets this call
}

/* Any two of the three ranks may be the ones that are compared. */
// expect-anywhere[rotation]: crossed-calls "call 1:" "call 2:" "call 3:"
static void rotation(int first)
{
    for (volatile int step = 0; step < 3; step++) {
        if ((first + step) % 3 == 0)
            SUM(&cells, &all_cells), mark = 1;
        else if ((first + step) % 3 == 1)
            SUM(&ghosts, &all_ghosts), mark = 2;
        else
            SUM(&faces, &all_faces), mark = 3;
    }
}

static void nonblocking(int first)
{
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &comm);
    for (volatile int step = 0; step < 2; step++) {
        if (step == first)
            // expect[nonblocking]: crossed-calls "MPI_Ibcast"
            MPI_Ibcast(&cells, 1, MPI_INT, 0, comm, &requests[0]), mark = 1;
        else
            MPI_Ibcast(&ghosts, 1, MPI_INT, 0, comm, &requests[1]), mark = 2;
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comm);
}

/* Each of these loops has every rank run both lines, in different orders. */
static void changing_roles(int steps)
{
    int result, results[8];
    for (int step = 0; step < steps; step++)
        if (rank == step % size)
            MPI_Bcast(&cells, 1, MPI_INT, step % size, WORLD), mark = 1;
        else
            MPI_Bcast(&ghosts, 1, MPI_INT, step % size, WORLD), mark = 2;
    for (int step = 0; step < steps; step++)
        if (rank == step % size)
            MPI_Barrier(WORLD), mark = 1;
        else
            MPI_Barrier(WORLD), mark = 2;
    for (int step = 0; step < steps; step++)
        if (rank == step % size)
            SUM(&cells, &result), mark = 1;
        else
            SUM(&zero, &result), mark = 2;
    for (int step = 0; step < steps; step++)
        if ((rank + step) % 2)
            SUM(&cells, &results[step]), mark = 1;
        else
            SUM(&zero, &results[step]), mark = 2;
    for (int step = 0; step < steps; step++)
        if (rank == step % size)
            add_up(&cells, &result), mark = 1;
        else
            add_up(&zero, &result), mark = 2;
    for (int step = 0; step < steps; step++)
        if (rank == step % size)
            result = total(cells), mark = 1;
        else
            result = total(0), mark = 2;
    for (int step = 0; size > 2 && step < steps; step++)
        if (rank == step % size)
            SUM(&cells, &all_cells), mark = 1;
        else
            SUM(&zero, &all_ghosts), mark = 2;
}

static void fixed_roles(void)
{
    if (rank == 0) {
        MPI_Bcast(&cells, 1, MPI_INT, 0, WORLD);
        MPI_Bcast(&faces, 1, MPI_INT, 0, WORLD), mark = 1;
    } else {
        MPI_Bcast(&all_cells, 1, MPI_INT, 0, WORLD);
        MPI_Bcast(&all_faces, 1, MPI_INT, 0, WORLD), mark = 2;
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    int first = fixed() ? 0 : rank;
    if (scenario("rotation")) {
        rotation(first);
    } else if (scenario("nonblocking")) {
        nonblocking(first);
    } else if (scenario("wrappers")) {
        for (int round = 0; round < 3; round++) {
            if (rank == 0) {
                count_cells();
                count_ghosts(), mark = 1;
            } else if (fixed()) {
                count_cells();
                count_ghosts(), mark = 2;
            } else {
                count_ghosts();
                count_cells(), mark = 3;
            }
        }
    } else {
        fixed_roles();
        fixed_roles();
        changing_roles(2 * size);
    }
    MPI_Finalize();
    return 0;
}
