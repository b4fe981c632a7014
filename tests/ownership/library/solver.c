#include "solver.h"

#include <string.h>

static MPI_Request pending;

double *solver_new(int count)
{
    return malloc(count * sizeof(double));
}

void solver_delete(double *data)
{
    free(data);
}

void solver_sum(const double *data, int count)
{
    double sum[8];
    MPI_Allreduce(data, sum, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void solver_pack_and_sum(const double *data, int count)
{
    double *packed = solver_new(count);
    memcpy(packed, data, count * sizeof *data);
    solver_sum(packed, count);
    free(packed);
}

void solver_receive_two(double *first, double *second)
{
    MPI_Request requests[2];
    MPI_Irecv(first, 1, MPI_DOUBLE, 0, 1, MPI_COMM_SELF, &requests[0]);
    MPI_Irecv(second, 1, MPI_DOUBLE, 0, 1, MPI_COMM_SELF, &requests[1]);
    for (int i = 0; i < 2; i++)
        MPI_Send(&(double){1}, 1, MPI_DOUBLE, 0, 1, MPI_COMM_SELF);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

void solver_begin(double *data)
{
    *data = 1;
    MPI_Isend(data, 1, MPI_DOUBLE, 0, 2, MPI_COMM_SELF, &pending);
}

void solver_end(void)
{
    MPI_Recv(&(double){0}, 1, MPI_DOUBLE, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
}

static int own_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void solver_pass(MPI_Datatype sent, MPI_Datatype received)
{
    void *data = calloc(1, 8);
    if (own_rank() == 0)
        MPI_Send(data, 1, sent, 1, 3, MPI_COMM_WORLD);
    else
        MPI_Recv(data, 1, received, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(data);
}

void solver_barrier(MPI_Comm comm)
{
    MPI_Barrier(comm);
}

void solver_frees_early(void)
{
    double *data = solver_new(1);
    solver_begin(data);
    solver_delete(data);
    solver_end();
}

void solver_sends_unwritten(void)
{
    double *data = solver_new(8);
    solver_sum(data, 8);
    free(data);
}

void solver_overlaps(void)
{
    double value;
    solver_receive_two(&value, &value);
}

void solver_overlaps_static(void)
{
    static double value;
    solver_receive_two(&value, &value);
}

void solver_mixes_types(void)
{
    void *data = calloc(1, 8);
    if (own_rank() == 0)
        MPI_Send(data, 1, MPI_INT, 1, 4, MPI_COMM_WORLD);
    else
        MPI_Recv(data, 1, MPI_FLOAT, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(data);
}

void solver_leaks(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
}

void solver_changes_pending(void)
{
    double value;
    solver_begin(&value);
    value = 2;
    solver_end();
}

void solver_loses_request(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 5, MPI_COMM_SELF, &request);
    MPI_Send(NULL, 0, MPI_INT, 0, 5, MPI_COMM_SELF);
}

MPI_Request solver_start(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF, &request);
    MPI_Send(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF);
    return request;
}

void solver_sends_first(void)
{
    MPI_Send(NULL, 0, MPI_INT, 1 - own_rank(), 7, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 1 - own_rank(), 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void solver_send(void)
{
    MPI_Send(NULL, 0, MPI_INT, 1 - own_rank(), 8, MPI_COMM_WORLD);
}

void solver_receive(void)
{
    MPI_Recv(NULL, 0, MPI_INT, 1 - own_rank(), 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
