/* A job with only a session. Rank 0 takes a message from each of ranks 1 and 2 with each
 * large-count receive, and polls for two partitions. The argument is the rank that sends first. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define ANY MPI_ANY_SOURCE
#define IGNORE MPI_STATUS_IGNORE

enum { WAYS = 5 };

static MPI_Comm comm;

static int receive(int way)
{
    int value = 0;
    MPI_Request request;
    if (way == 0) {
        MPI_Recv_c(&value, 1, MPI_INT, ANY, way, comm, IGNORE);
    } else if (way == 1) {
        MPI_Irecv_c(&value, 1, MPI_INT, ANY, way, comm, &request);
        MPI_Wait(&request, IGNORE);
    } else if (way == 2) {
        MPI_Recv_init_c(&value, 1, MPI_INT, ANY, way, comm, &request);
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
        MPI_Request_free(&request);
    } else if (way == 3) {
        MPI_Sendrecv_c(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, &value, 1, MPI_INT, ANY, way, comm,
                       IGNORE);
    } else {
        MPI_Sendrecv_replace_c(&value, 1, MPI_INT, MPI_PROC_NULL, 0, ANY, way, comm, IGNORE);
    }
    return value;
}

static void partitions(int rank, int pause)
{
    int parts[2] = {0};
    MPI_Request request;
    if (rank == 0)
        MPI_Precv_init(parts, 2, 1, MPI_INT, 1, 0, comm, MPI_INFO_NULL, &request);
    else
        MPI_Psend_init(parts, 2, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int part = 0; part < 2 && rank == 1; part++) {
        usleep(pause);
        MPI_Pready(part, request);
    }
    for (int part = 0, polls = 0; part < 2 && rank == 0; part++) {
        for (int has_arrived = 0; !has_arrived; polls++, usleep(100))
            MPI_Parrived(request, part, &has_arrived);
        printf("partition %d after %d polls\n", part, polls);
    }
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    int rank, first = *argv[argc - 1] - '0';
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    for (int way = 0; way < WAYS; way++) {
        for (int count = 0; count < 2 && rank == 0; count++)
            printf("%d from %d\n", way, receive(way));
        if (rank > 0 && rank != first)
            MPI_Recv(NULL, 0, MPI_INT, first, 0, comm, IGNORE);
        MPI_Request request = MPI_REQUEST_NULL;
        if (rank > 0)
            MPI_Isend(&rank, 1, MPI_INT, 0, way, comm, &request);
        if (rank == first)
            MPI_Send(NULL, 0, MPI_INT, 3 - first, 0, comm);
        MPI_Wait(&request, IGNORE);
    }
    if (rank < 2)
        partitions(rank, first == 1 ? 20000 : 0);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return 0;
}
