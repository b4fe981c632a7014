#include "case.h"

#define WRAPPER __attribute__((noinline)) void

WRAPPER sum(const double *in, double *out, int count, int is_broadcast)
{
    if (is_broadcast)
        MPI_Bcast(out, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(in, out, count, MPI_DOUBLE, fixed() ? MPI_SUM : MPI_LXOR, /* "(" */
                      MPI_COMM_WORLD);
}

WRAPPER sum_one(const double *in, double *out, int is_broadcast)
{
    sum(in, out, 1, is_broadcast);
}

__attribute__((noinline)) static int last_resort(int tag)
{
    return MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, tag, MPI_COMM_SELF);
}

WRAPPER ping(int tag, int is_urgent)
{
    if (is_urgent)
        last_resort(tag);
    else
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, tag, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    double in = 1, out;
    sum_one(&in, &out, argc > 5);
    ping(fixed() ? 1 : -5, argc > 5);
    MPI_Finalize();
    return 0;
}
