/* A library that the user did not write. Some of its functions are faulty; the others do as they
 * are told. */
#pragma once

#include <mpi.h>
#include <stdlib.h>

void solver_frees_early(void);
void solver_sends_unwritten(void);
void solver_overlaps(void);
void solver_overlaps_static(void);
void solver_mixes_types(void);
void solver_leaks(void);
void solver_changes_pending(void);
void solver_loses_request(void);
void solver_sends_first(void);

double *solver_new(int count);
void solver_delete(double *data);
void solver_sum(const double *data, int count);
void solver_pack_and_sum(const double *data, int count);
void solver_receive_two(double *first, double *second);
void solver_begin(double *data);
void solver_end(void);
void solver_pass(MPI_Datatype sent, MPI_Datatype received);
MPI_Request solver_start(void);
void solver_send(void);
void solver_receive(void);
void solver_barrier(MPI_Comm comm);

static inline void solver_inline_frees_early(void)
{
    MPI_Request request;
    double *data = calloc(4, sizeof *data), copy[4];
    MPI_Isend(data, 4, MPI_DOUBLE, 0, 9, MPI_COMM_SELF, &request);
    free(data);
    MPI_Recv(copy, 4, MPI_DOUBLE, 0, 9, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
