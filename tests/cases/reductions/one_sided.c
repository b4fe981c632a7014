// What one-sided calls take, which differs from what collectives do.
// flags@impi: -DINTEL
#include "case.h"

static _Alignas(16) char origin[32], result[32], compare[8];
static MPI_Win win;
static const int target = 1;

static void ignore(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
}

static void accumulate(int count, MPI_Datatype from, MPI_Datatype to, MPI_Op op)
{
    // expect: invalid-reduction "user-defined"
    // expect: invalid-reduction "MPI_NO_OP"
    // expect@!impi: invalid-reduction "MPI_BOR to MPI_FLOAT"
    // expect@openmpi: invalid-reduction "mixes predefined types"
    // expect: invalid-reduction "MPI_INT in its origin_datatype, but MPI_FLOAT"
    MPI_Accumulate(origin, count, from, target, 0, 1, to, op, win);
    MPI_Win_flush_all(win);
}

static void accumulates(MPI_Datatype floats)
{
    MPI_Op own;
    MPI_Op_create(ignore, 1, &own);
    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    MPI_Type_commit(&mixed);
    accumulate(1, MPI_INT, MPI_INT, fixed() ? MPI_SUM : own);
    accumulate(1, MPI_CHAR, MPI_CHAR, fixed() ? MPI_REPLACE : MPI_NO_OP);
#ifndef INTEL /* whose next flush would hang */
    accumulate(2, MPI_FLOAT, floats, fixed() ? MPI_MAX : MPI_BOR);
#endif
#ifdef OPEN_MPI /* MPICH would abort. */
    accumulate(1, fixed() ? MPI_2INT : mixed, fixed() ? MPI_2INT : mixed, MPI_MAXLOC);
#endif

    accumulate(2, fixed() ? MPI_FLOAT : MPI_INT, floats, MPI_SUM);
#ifndef OPEN_MPI /* which refuses it, though nothing is combined */
    MPI_Accumulate(origin, 0, MPI_INT, target, 0, 0, MPI_DOUBLE, MPI_SUM, win);
#endif
    MPI_Type_free(&mixed);
    MPI_Op_free(&own);
}

static void atomics(MPI_Datatype floats)
{
    // expect: invalid-reduction "derived datatype"
    MPI_Fetch_and_op(origin, result, fixed() ? MPI_FLOAT : floats, target, 0, MPI_SUM, win);
    MPI_Win_flush_all(win);
    // expect: invalid-reduction "not defined for MPI_DOUBLE"
    MPI_Compare_and_swap(origin, compare, result, fixed() ? MPI_LONG : MPI_DOUBLE, target, 0, win);
    MPI_Win_flush_all(win);
    // expect: invalid-reduction "result_datatype"
    MPI_Get_accumulate(NULL, 0, MPI_BYTE, result, 2, fixed() ? MPI_FLOAT : MPI_INT, target, 0, 1,
                       floats, MPI_NO_OP, win);
    MPI_Win_flush_all(win);
}

int main(int argc, char **argv)
{
    static long long memory[8];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Datatype floats;
    MPI_Type_vector(2, 1, 2, MPI_FLOAT, &floats);
    MPI_Type_commit(&floats);

    if (rank == 0) {
        MPI_Win_lock_all(0, win);
        accumulates(floats);
        atomics(floats);
        MPI_Win_unlock_all(win);
    }
    MPI_Type_free(&floats);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
