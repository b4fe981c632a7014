/* A project that calls MPI through wrappers, three deep. */
#include "case.h"

static void call_mpi(MPI_Op op)
{
    double in = 1, out = 1;
    MPI_Reduce_local(&in, &out, 1, MPI_DOUBLE, op);
}

static void check(MPI_Op op)
{
    call_mpi(op);
}

static void reduce(MPI_Op op)
{
    check(op);
}

static void old_code(void)
{
    reduce(MPI_BXOR);
    if (scenario("new-line"))
        reduce(MPI_BAND);
}

static void more_old_code(void)
{
    reduce(MPI_BXOR);
}

static void new_code(void)
{
    reduce(MPI_BXOR);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    old_code();
    if (scenario("abort"))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (!scenario("mended"))
        more_old_code();
    if (scenario("new-caller"))
        new_code();
    MPI_Finalize();
    return 0;
}
