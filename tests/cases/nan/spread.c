// A value that is not finite is reported where it arises, and not where it spreads to.
// ranks: 3
// options: --enable=nan-payload
#include "case.h"

#include <math.h>

static int rank;

static void pass_around(double value)
{
    double sum;
    if (rank != 1)
        MPI_Recv(&value, 1, MPI_DOUBLE, (rank + 2) % 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    // expect[ring]: nan-payload "a NaN" ranks=1 count=1
    MPI_Send(&value, 1, MPI_DOUBLE, rank ? (rank + 1) % 3 : MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void use_window(double value, bool puts)
{
    double *cell, sum;
    MPI_Win window;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = puts ? 0 : value;
    MPI_Win_fence(0, window);
    if (rank == 1 && puts)
        // expect[put]: nan-payload "a NaN" ranks=1
        MPI_Put(&value, 1, MPI_DOUBLE, 2, 0, 1, MPI_DOUBLE, window);
    if (rank == 2 && !puts)
        // expect[get]: nan-payload "window holds a NaN" ranks=1
        MPI_Get(&value, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    value = rank != 2 ? 0 : puts ? *cell : value;
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_free(&window);
}

/* None of these is a value that the rank has computed and gives to MPI. */
static void give_harmless_data(void)
{
    double spaced[3] = {1, NAN, 2}, packed[2], least = INFINITY, *spare = malloc(4 * sizeof *spare);
    MPI_Datatype strided;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Allgather(spaced, 1, strided, packed, 2, MPI_DOUBLE, MPI_COMM_SELF);
    MPI_Type_free(&strided);
    MPI_Allreduce(rank ? &least : packed, spare, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(&least, spare, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Bcast(spare, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Bcast(&(long long){-1}, 1, MPI_LONG_LONG, 0, MPI_COMM_WORLD);
    MPI_Sendrecv(packed, 1, MPI_DOUBLE, 0, 0, spaced, 3, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    free(spare);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    give_harmless_data();
    double value = rank == 1 && !fixed() ? NAN : 1;
    for (int step = 0; step < 3; step++) {
        if (scenario("ring"))
            pass_around(value);
        else
            use_window(value, scenario("put"));
    }
    MPI_Finalize();
    return 0;
}
