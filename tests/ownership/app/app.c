/* Each argument names a function to run. Those that start with "user" are the program's faults. */
#include "../library/solver.h"

#include <stdio.h>
#include <string.h>

static void library_faults(void)
{
    solver_frees_early();
    solver_sends_unwritten();
    solver_overlaps();
    solver_leaks();
    solver_changes_pending();
}

static void library_static(void)
{
    solver_overlaps_static();
}

static void library_inline(void)
{
    solver_inline_frees_early();
}

static void library_types(void)
{
    solver_mixes_types();
}

static void library_request(void)
{
    solver_loses_request();
}

static void library_order(void)
{
    solver_sends_first();
}

static void user_request(void)
{
    solver_start();
}

static void user_order(void)
{
    solver_send();
    solver_receive();
}

static void user_unwritten(void)
{
    double *data = malloc(8 * sizeof *data);
    solver_sum(data, 8);
    free(data);
}

static void user_unwritten_vector(void)
{
    double *data = solver_new(8);
    solver_sum(data, 8);
    solver_delete(data);
}

static void user_unwritten_packed(void)
{
    double *data = malloc(8 * sizeof *data);
    solver_pack_and_sum(data, 8);
    free(data);
}

static void user_unwritten_packed_local(void)
{
    double data[8], *unwritten = malloc(sizeof data);
    memcpy(data, unwritten, sizeof data); /* the stack itself is not always painted */
    free(unwritten);
    solver_pack_and_sum(data, 8);
}

static void user_overlap(void)
{
    double value;
    solver_receive_two(&value, &value);
}

static void user_deletes_early(void)
{
    double *data = solver_new(1);
    solver_begin(data);
    solver_delete(data);
    solver_end();
}

static void user_count(void)
{
    double *data = solver_new(2);
    data[0] = data[1] = 1;
    solver_sum(data, 3);
}

static void user_types(void)
{
    solver_pass(MPI_INT, MPI_FLOAT);
}

static void user_handle(void)
{
    solver_barrier(MPI_COMM_NULL);
}

static void user_skips(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        solver_barrier(MPI_COMM_WORLD);
    solver_sum(&(double){1}, 1);
}

#define RUN(function)                                                                              \
    if (strcmp(argv[i], #function) == 0)                                                           \
    function()

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int i = 1; i < argc; i++) {
        RUN(library_faults);
        RUN(library_static);
        RUN(library_inline);
        RUN(library_types);
        RUN(library_request);
        RUN(library_order);
        RUN(user_request);
        RUN(user_order);
        RUN(user_unwritten);
        RUN(user_unwritten_vector);
        RUN(user_unwritten_packed);
        RUN(user_unwritten_packed_local);
        RUN(user_overlap);
        RUN(user_deletes_early);
        RUN(user_count);
        RUN(user_types);
        RUN(user_handle);
        RUN(user_skips);
    }
    MPI_Finalize();
    puts("done");
    return 0;
}
