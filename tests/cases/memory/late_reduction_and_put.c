// Lines that have been right thousands of times are judged by their plans, and then go wrong.
// ranks: 1
// options: --level=local | --level=full
#include "case.h"

enum { STEPS = 3000, LONG = 40000 };

static bool is_spoilt(int step)
{
    return step == STEPS && !fixed();
}

/* Only the first `written` of them are. */
static double *array_of(int count, int written)
{
    double *values = malloc(count * sizeof *values);
    for (int i = 0; i < written; i++)
        ((volatile double *)values)[i] = i;
    return values;
}

static void reduce(void)
{
    double *terms = array_of(2, 1), *sums = array_of(2, 2), one = 1;
    for (int step = 0; step <= STEPS; step++)
        // expect: uninit-payload
        MPI_Allreduce(terms + is_spoilt(step), sums, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);

    MPI_Request request;
    MPI_Irecv(sums + 1, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    for (int step = 0; step <= STEPS; step++)
        // expect: buffer-overlap
        MPI_Allreduce(terms, sums + is_spoilt(step), 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
    MPI_Send(&one, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(sums);
    free(terms);
}

/* Long buffers are scanned in pieces, from the end. */
static void reduce_long(void)
{
    double *values = array_of(LONG, LONG), *unwritten = array_of(1, 0);
    for (int step = STEPS - 400; step <= STEPS; step++) {
        if (is_spoilt(step))
            memcpy(values + LONG / 2, unwritten, sizeof *values);
        // expect: uninit-payload "element 20000"
        MPI_Allreduce(MPI_IN_PLACE, values, LONG, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
    }
    free(unwritten);
    free(values);
}

static void access_window(void)
{
    struct {
        double value;
        int flags[2];
    } record = {1, {2, 3}};
    double *values = array_of(2, 1), *base;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    for (int step = 0; step <= STEPS; step++) {
        // expect: uninit-payload
        MPI_Put(values + is_spoilt(step), 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);
        MPI_Win_flush(0, win);
    }
    for (int step = 0; step <= STEPS; step++) {
        int count = 1 + is_spoilt(step);
        // expect: buffer-type
        MPI_Get(&record.value, count, MPI_DOUBLE, 0, 0, count, MPI_DOUBLE, win);
        MPI_Win_flush(0, win);
    }
    for (int step = 0; step <= STEPS; step++) {
        if (is_spoilt(step))
            MPI_Win_unlock_all(win);
        MPI_Win_flush(0, win); // expect: rma-epoch
    }
    if (fixed())
        MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    free(values);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    reduce();
    reduce_long();
    access_window();
    MPI_Finalize();
    return 0;
}
