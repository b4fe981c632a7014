/* Turns the installed MPI into a later release, which claims MPI-4.1 and has some of its calls.
 * Like a real library's, they do their work where no profiling tool can see it. */
#include "newer_library.h"

#include <dlfcn.h>
#include <string.h>

#define BASE(name) ((__typeof__(PMPI_##name) *)dlsym(RTLD_NEXT, "PMPI_" #name))

/* Defines both names of a function. */
#define DEFINE(name, ...)                                                                          \
    int MPI_##name(__VA_ARGS__) __attribute__((alias("PMPI_" #name)));                             \
    int PMPI_##name(__VA_ARGS__)

DEFINE(Initialized, int *flag)
{
    return BASE(Initialized)(flag);
}

DEFINE(Get_version, int *version, int *subversion)
{
    *version = 4;
    *subversion = 1;
    return MPI_SUCCESS;
}

DEFINE(Get_library_version, char *text, int *length)
{
    *length = (int)(stpcpy(text, "An MPI of the future") - text);
    return MPI_SUCCESS;
}

DEFINE(Comm_get_name, MPI_Comm comm, char *name, int *length)
{
    if (comm != MPI_COMM_NULL)
        return BASE(Comm_get_name)(comm, name, length);
    *length = (int)(stpcpy(name, "MPI_COMM_NULL") - name);
    return MPI_SUCCESS;
}

static int attach(void *buffer, int size)
{
    static char room[1 << 16];
    return buffer == MPI_BUFFER_AUTOMATIC ? BASE(Buffer_attach)(room, sizeof room)
                                          : BASE(Buffer_attach)(buffer, size);
}

DEFINE(Buffer_attach, void *buffer, int size)
{
    return attach(buffer, size);
}

DEFINE(Buffer_flush, void)
{
    void *buffer;
    int size;
    BASE(Buffer_detach)(&buffer, &size);
    return attach(buffer, size);
}

DEFINE(Comm_attach_buffer, MPI_Comm comm, void *buffer, int size)
{
    return attach(buffer, size);
}

DEFINE(Comm_detach_buffer, MPI_Comm comm, void *buffer, int *size)
{
    return BASE(Buffer_detach)(buffer, size);
}

DEFINE(Comm_iflush_buffer, MPI_Comm comm, MPI_Request *request)
{
    return BASE(Ibarrier)(MPI_COMM_SELF, request);
}

DEFINE(Request_get_status_all, int count, const MPI_Request requests[], int *flag,
       MPI_Status statuses[])
{
    *flag = 1;
    for (int index = 0; index < count && *flag; index++)
        BASE(Request_get_status)(requests[index], flag, &statuses[index]);
    return MPI_SUCCESS;
}

DEFINE(Send_c, const void *buffer, MPI_Count count, MPI_Datatype type, int destination, int tag,
       MPI_Comm comm)
{
    return BASE(Send)(buffer, (int)count, type, destination, tag, comm);
}

DEFINE(Isendrecv, const void *sent, int sent_count, MPI_Datatype sent_type, int destination,
       int sent_tag, void *received, int count, MPI_Datatype type, int source, int tag,
       MPI_Comm comm, MPI_Request *request)
{
    BASE(Irecv)(received, count, type, source, tag, comm, request);
    return BASE(Send)(sent, sent_count, sent_type, destination, sent_tag, comm);
}

/* Only for an empty group. */
DEFINE(Intercomm_create_from_groups, MPI_Group local, int local_leader, MPI_Group remote,
       int remote_leader, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *comm)
{
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPIX_Threadcomm_init(MPI_Comm comm, int threads, MPI_Comm *made)
{
    return BASE(Comm_dup)(comm, made);
}

/* An extension that mpiguard has never heard of. */
int MPIX_World_group(MPI_Group *group)
{
    return BASE(Comm_group)(MPI_COMM_WORLD, group);
}
