/* What later versions of each ABI have added to mpi.h. With these, a back end can serve a library
 * that is newer than its header. state/abi/library.h tells what the loaded library really has. */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI

#ifndef MPI_SESSION_NULL
typedef struct ompi_instance_t *MPI_Session;
extern char ompi_mpi_instance_null __attribute__((weak));
#define MPI_SESSION_NULL ((MPI_Session)&ompi_mpi_instance_null)
#endif
#ifndef MPI_ERRORS_ABORT
extern char ompi_mpi_errors_abort __attribute__((weak));
#define MPI_ERRORS_ABORT ((MPI_Errhandler)&ompi_mpi_errors_abort)
#endif
#ifndef MPI_MAX_STRINGTAG_LEN
#define MPI_MAX_STRINGTAG_LEN 1024
#endif
#ifndef MPIX_ERR_PROC_FAILED
#define MPIX_ERR_PROC_FAILED 75
#define MPIX_ERR_PROC_FAILED_PENDING 76
#define MPIX_ERR_REVOKED 77
#endif

#elif defined(MPICH_VERSION)

#ifndef MPI_SESSION_NULL
typedef int MPI_Session;
#define MPI_SESSION_NULL ((MPI_Session)0x38000000)
#endif
#ifndef MPI_ERRORS_ABORT
#define MPI_ERRORS_ABORT ((MPI_Errhandler)0x54000003)
#endif
#ifndef MPI_MAX_STRINGTAG_LEN
#define MPI_MAX_STRINGTAG_LEN 256
#endif

#endif

#if MPI_VERSION * 10 + MPI_SUBVERSION < 41
#define MPI_COMBINER_VALUE_INDEX (MPI_COMBINER_HINDEXED_BLOCK + 1)
#endif

#if MPI_VERSION < 4
typedef void MPI_Session_errhandler_function(MPI_Session *, int *, ...);

/* The newer functions that we call ourselves. The others are in interpose/tables/newer.list. */
int PMPI_Comm_create_from_group(MPI_Group group, const char *stringtag, MPI_Info info,
                                MPI_Errhandler errhandler, MPI_Comm *newcomm);
int PMPI_Group_from_session_pset(MPI_Session session, const char *pset_name, MPI_Group *group);
int PMPI_Session_create_errhandler(MPI_Session_errhandler_function *function,
                                   MPI_Errhandler *errhandler);
int PMPI_Session_finalize(MPI_Session *session);
int PMPI_Session_get_errhandler(MPI_Session session, MPI_Errhandler *errhandler);
int PMPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session);
int PMPI_Session_set_errhandler(MPI_Session session, MPI_Errhandler errhandler);
int PMPI_Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                             MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
                             MPI_Aint addresses[], MPI_Count large_counts[],
                             MPI_Datatype datatypes[]);
int PMPI_Type_get_envelope_c(MPI_Datatype datatype, MPI_Count *integers, MPI_Count *addresses,
                             MPI_Count *large_counts, MPI_Count *datatypes, int *combiner);
#endif
