/* Uses newer_library.c. It is correct unless its argument names a mistake. */
#include "case.h"
#include "newer_library.h"

static int peer;

static void buffered_exchange(void)
{
    int sent = 1, got;
    MPI_Bsend(&sent, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(got == sent);
}

static void automatic_buffers(void)
{
    void *buffer;
    int size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 1000); /* The size is ignored. */
    buffered_exchange();
    MPI_Buffer_flush();
    MPI_Buffer_detach(&buffer, &size);

    MPI_Request request;
    MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, -1);
    buffered_exchange();
    MPI_Comm_iflush_buffer(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(MPI_COMM_WORLD, &buffer, &size);
}

static void messages(void)
{
    int sent = 2, got, is_complete = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    if (scenario("large"))
        MPI_Send_c(&(float){2}, 1, MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
    else
        MPI_Send_c(&sent, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    while (!is_complete)
        MPI_Request_get_status_all(1, &request, &is_complete, &status);
    MPI_Bcast(&got, 1, MPI_INT, 0, MPI_COMM_WORLD); /* The buffer is the program's again. */
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Isendrecv(&sent, 1, MPI_INT, peer, 0, &got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    if (scenario("pending"))
        MPI_Bcast(&got, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(got == sent);
}

static void empty_arguments(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_name(MPI_COMM_NULL, name, &(int){0});

    MPI_Group world;
    MPI_Comm none;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Intercomm_create_from_groups(MPI_GROUP_EMPTY, 0, world, 0, "a", MPI_INFO_NULL,
                                     MPI_ERRORS_RETURN, &none);
    MPI_Intercomm_create_from_groups(world, -1, scenario("leader") ? world : MPI_GROUP_EMPTY, 0,
                                     "b", MPI_INFO_NULL, MPI_ERRORS_RETURN, &none);
    MPI_Group_free(&world);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer = 1 - peer;
    automatic_buffers();
    messages();
    empty_arguments();
    if (scenario("threads")) {
        MPI_Comm threads;
        MPIX_Threadcomm_init(MPI_COMM_WORLD, 1, &threads);
        MPI_Barrier(threads);
    }
    MPI_Finalize();
    return 0;
}
