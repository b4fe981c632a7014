// Results that depend on the order of evaluation, and data that is copied inexactly.
// options: --verify
// ranks: 3
// flags: -D_GNU_SOURCE -lm
#include "case.h"

#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#define WORLD MPI_COMM_WORLD

enum { COUNT = 7 * 7 * 7 };

static int rank;

/* Every triple of these is some element's inputs. */
static void awkward_numbers(void)
{
    const double reals[] = {1e16, -1e16, 0.1, NAN, -INFINITY, DBL_MAX, DBL_TRUE_MIN};
    const int integers[] = {INT_MAX, INT_MIN, -1, 0, 1, 70000, -INT_MAX};
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
    double real_in[COUNT], real_out[COUNT];
    int integer_in[COUNT], integer_out[COUNT];
    for (int i = 0; i < COUNT; i++) {
        int choice = i / (rank == 0 ? 1 : rank == 1 ? 7 : 49) % 7;
        real_in[i] = reals[choice];
        integer_in[i] = integers[choice];
    }
    for (int i = 0; i < 4; i++) {
        MPI_Allreduce(real_in, real_out, COUNT, MPI_DOUBLE, operations[i], WORLD);
        MPI_Scan(real_in, real_out, COUNT, MPI_DOUBLE, operations[i], WORLD);
        MPI_Allreduce(integer_in, integer_out, COUNT, MPI_INT, operations[i], WORLD);
    }
}

static void flags_stay_clear(void)
{
    long double value = rank == 0, sum;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
    MPI_Allreduce(&value, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
    REQUIRE(!fetestexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW));
    fedisableexcept(FE_ALL_EXCEPT);
}

static void padded_and_packed(void)
{
    long double wide[4];
    memset(wide, 1 + rank, sizeof wide);
    wide[0] = wide[2] = 1;
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_LONG_DOUBLE, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Bcast(wide, 1, spaced, 0, WORLD);
    char packed[64];
    if (rank == 0) {
        MPI_Send(wide, 1, spaced, 1, 0, WORLD);
        MPI_Send(wide, 1, spaced, 2, 0, WORLD);
    } else if (rank == 1) {
        MPI_Recv(wide, 4, MPI_LONG_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(packed, sizeof packed, MPI_PACKED, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Type_free(&spaced);
}

static int operation_calls;

static void count_calls(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    operation_calls++;
}

static void own_operation_is_not_called_again(void)
{
    MPI_Op op;
    MPI_Op_create(count_calls, 1, &op);
    MPI_Reduce_local(&(int){1}, &(int){2}, 1, MPI_INT, op);
    REQUIRE(operation_calls == 1);
    MPI_Op_free(&op);
}

/* Completing a request must not wait until the other ranks complete theirs. */
static void late_completion(void)
{
    int sum, token = 0;
    MPI_Request request;
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    if (rank == 1)
        MPI_Recv(&token, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Send(&token, 1, MPI_INT, 1, 1, WORLD);
}

static void stores_before_accumulates(void)
{
    static _Alignas(16) int memory[4]; /* else MPICH 4.0 on UCX writes before the window */
    static const int one = 1;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    memory[0] = 40;
    MPI_Barrier(WORLD);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Accumulate(&rank, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Win_fence(0, win);
    REQUIRE(memory[0] == (rank == 0 ? 43 : 40));
    MPI_Win_free(&win);
}

/* A store to another rank's part of a shared window is seen by no one. */
static void stores_to_a_shared_window(void)
{
    static const int one = 1;
    int *own, *first, unit;
    MPI_Aint bytes;
    MPI_Win win;
    MPI_Win_allocate_shared(64, sizeof(int), MPI_INFO_NULL, WORLD, &own, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &first);
    *own = 0;
    MPI_Win_fence(0, win);
    if (rank == 1) {
        *first = 40;
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    }
    MPI_Win_fence(0, win);
    REQUIRE(*first == 41);
    MPI_Win_free(&win);
}

/* Once MPI_Request_get_status has said so, the buffer is the program's again. */
static void buffer_reused_before_the_wait(void)
{
    int received, is_done = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, (rank + 1) % 3, 2, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, (rank + 2) % 3, 2, WORLD);
    while (!is_done)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    received = -1;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    awkward_numbers();
    flags_stay_clear();
    padded_and_packed();
    own_operation_is_not_called_again();
    late_completion();
    stores_before_accumulates();
    stores_to_a_shared_window();
    buffer_reused_before_the_wait();
    MPI_Finalize();
    return 0;
}
