/* What newer_library.c adds to an MPI library. */
#pragma once

#include <mpi.h>

#ifndef MPI_BUFFER_AUTOMATIC
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#endif

int MPIX_Threadcomm_init(MPI_Comm comm, int threads, MPI_Comm *made);
int MPIX_World_group(MPI_Group *group);
int MPI_Buffer_flush(void);
int MPI_Comm_attach_buffer(MPI_Comm comm, void *buffer, int size);
int MPI_Comm_detach_buffer(MPI_Comm comm, void *buffer, int *size);
int MPI_Comm_iflush_buffer(MPI_Comm comm, MPI_Request *request);
int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                               MPI_Status statuses[]);
int MPI_Send_c(const void *buffer, MPI_Count count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm);
int MPI_Isendrecv(const void *sent, int sent_count, MPI_Datatype sent_type, int destination,
                  int sent_tag, void *received, int count, MPI_Datatype type, int source, int tag,
                  MPI_Comm comm, MPI_Request *request);
int MPI_Intercomm_create_from_groups(MPI_Group local, int local_leader, MPI_Group remote,
                                     int remote_leader, const char *tag, MPI_Info info,
                                     MPI_Errhandler handler, MPI_Comm *comm);
