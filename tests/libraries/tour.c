/* A correct program for two ranks that uses whatever its mpi.h offers, and prints what it computed.
 * With the argument "bug" it makes one mistake in the newest kind of send that it has. */
#include "case.h"

#ifdef ONLY_MPI_3
#define STANDARD 31
#undef MPI_SESSION_NULL
#else
#define STANDARD (MPI_VERSION * 10 + MPI_SUBVERSION)
#endif

static int rank, peer;
static long total;

static void datatypes(void)
{
    MPI_Datatype column;
    MPI_Type_vector(2, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    int matrix[4] = {1, 2, 3, 4}, got[2], integers[3];
    MPI_Sendrecv(matrix, 1, column, peer, 0, got, 2, MPI_INT, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Aint no_addresses[1];
    MPI_Datatype inner;
    MPI_Type_get_contents(column, 3, 0, 1, integers, no_addresses, &inner);
    MPI_Type_free(&column);
    total += got[1] + integers[2];
}

static void persistent_requests(void)
{
    int sent = 0, got;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(&got, 1, MPI_INT, peer, 7, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&sent, 1, MPI_INT, peer, 7, MPI_COMM_WORLD, &requests[1]);
    for (; sent < 3; sent++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
        total += got + statuses[0].MPI_TAG;
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void communicators_and_windows(void)
{
    MPI_Comm alone, both;
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, peer, 0, &both);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(both, &handler);
    total += handler == MPI_ERRORS_ARE_FATAL;
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&both);
    MPI_Comm_free(&alone);

    int *cell, value = 5;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&value, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    total += *cell;
#if STANDARD >= 50 /* Legal since MPI-4.1, but Intel MPI refuses it. */
    MPI_Aint size;
    MPI_Win_shared_query(window, rank, &size, &value, &cell);
#endif
    MPI_Win_free(&window);
}

/* Open MPI 5 has these, though it claims MPI-3.1. */
#ifdef MPI_SESSION_NULL
static void sessions(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    int size;
    MPI_Group_size(group, &size);
    total += size;
#if STANDARD >= 41
    MPI_Intercomm_create_from_groups(MPI_GROUP_EMPTY, 0, group, 0, "none", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &comm);
    REQUIRE(comm == MPI_COMM_NULL);
    void *buffer;
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Session_flush_buffer(session);
    MPI_Session_detach_buffer(session, &buffer, &size);
#endif
    (void)comm;
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void calls_of_mpi_4_0(void)
{
    int sent[2] = {1, 2}, got[2];
    MPI_Request request;
    MPI_Isendrecv(sent, 2, MPI_INT, peer, 0, got, 2, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    total += got[1];

    MPI_Allreduce_init(sent, got, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int step = 0; step < 2; step++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        total += got[step];
    }
    MPI_Request_free(&request);

    MPI_Comm copy;
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (STANDARD != 40) /* MPICH 4.0 fails an assertion on it. */
        MPI_Comm_set_errhandler(copy, MPI_ERRORS_ABORT);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    sessions();
}
#endif

#if STANDARD >= 40
static void large_counts(void)
{
    MPI_Datatype pair;
    MPI_Type_contiguous_c(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    int sent[2] = {3, 4}, got[4];
    MPI_Allgatherv_c(sent, 1, pair, got, (MPI_Count[]){2, 2}, (MPI_Aint[]){0, 2}, MPI_INT,
                     MPI_COMM_WORLD);
    MPI_Type_free(&pair);
    total += got[3];
}
#endif

#if STANDARD >= 41
static void buffered_exchange(MPI_Comm comm)
{
    int sent = 6, got;
    MPI_Bsend(&sent, 1, MPI_INT, peer, 0, comm);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    total += got;
}

static void automatic_buffers(void)
{
    void *buffer;
    int size;
    MPI_Request request;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 1000); /* The size is ignored. */
    buffered_exchange(MPI_COMM_WORLD);
    MPI_Buffer_flush();
    MPI_Buffer_iflush(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&buffer, &size);

    MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, 0);
    buffered_exchange(MPI_COMM_WORLD);
    MPI_Comm_flush_buffer(MPI_COMM_WORLD);
    MPI_Comm_iflush_buffer(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(MPI_COMM_WORLD, &buffer, &size);
}

static void calls_of_mpi_4_1(void)
{
    automatic_buffers();

    /* The buffers are the program's again once this has reported the requests complete. */
    int sent = 8, got, is_complete = 0, length;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(&sent, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
    while (!is_complete)
        MPI_Request_get_status_all(2, requests, &is_complete, statuses);
    sent = 0;
    MPI_Waitall(2, requests, statuses);
    total += got;

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    total += length;

    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT64_T, &pair);
    struct {
        double value;
        long index;
    } least = {1 - rank, rank};
    if (pair != MPI_DATATYPE_NULL)
        MPI_Allreduce(MPI_IN_PLACE, &least, 1, pair, MPI_MINLOC, MPI_COMM_WORLD);
    total += least.index;
}
#endif

#if STANDARD >= 50
static void types_of_mpi_5_0(void)
{
    int truth = 1;
    MPI_Allreduce(MPI_IN_PLACE, &truth, 1, MPI_LOGICAL4, MPI_LAND, MPI_COMM_WORLD);
    total += truth;
}
#endif

static void last_message(const void *value, MPI_Datatype sent_as)
{
    int got;
    MPI_Request request;
    MPI_Irecv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
#if STANDARD >= 40
    MPI_Send_c(value, 1, sent_as, peer, 0, MPI_COMM_WORLD);
#elif defined(MPI_SESSION_NULL)
    MPI_Request send;
    MPI_Isendrecv(value, 1, sent_as, peer, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                  &send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
#else
    MPI_Send(value, 1, sent_as, peer, 0, MPI_COMM_WORLD);
#endif
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    total += got;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    datatypes();
    persistent_requests();
    communicators_and_windows();
#ifdef MPI_SESSION_NULL
    calls_of_mpi_4_0();
#endif
#if STANDARD >= 40
    large_counts();
#endif
#if STANDARD >= 41
    calls_of_mpi_4_1();
#endif
#if STANDARD >= 50
    types_of_mpi_5_0();
#endif
    if (scenario("bug"))
        last_message(&(float){9}, MPI_FLOAT);
    else
        last_message(&(int){9}, MPI_INT);
    if (rank == 0)
        printf("result %ld\n", total);
    MPI_Finalize();
    return 0;
}
