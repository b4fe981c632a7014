/* Cycles through calls that are not sends or receives. The twin makes all of them rightly. */
// timeout: 40
// stderr[small,free]: got through
// needs[persistent,collective]: mpi4
// twin[small,free,file,start,lock,persistent,collective]: none
#include "case.h"

#include <unistd.h>

enum { LARGE = 1 << 20 };
static const MPI_Comm world = MPI_COMM_WORLD;
static char out[LARGE], in[LARGE], room[LARGE + MPI_BSEND_OVERHEAD];
static int rank;

static bool errs(const char *tag)
{
    return scenario(tag) && !fixed();
}

static void detach(int count, bool is_early)
{
    void *address;
    int size;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(out, count, MPI_CHAR, 1 - rank, 0, world);
    if (is_early)
        // expect[detach]@impi: potential-deadlock "the library has another buffer" ranks=0,1
        // expect[detach]@!impi: deadlock "to receive its buffered message" ranks=0,1
        // expect[small]: potential-deadlock "post the receives before MPI_Buffer_detach"
        MPI_Buffer_detach(&address, &size);
    MPI_Recv(in, count, MPI_CHAR, 1 - rank, 0, world, MPI_STATUS_IGNORE);
    if (!is_early)
        MPI_Buffer_detach(&address, &size);
}

static void free_two(void)
{
    MPI_Comm copies[2];
    for (int i = 0; i < 2; i++)
        MPI_Comm_dup(world, &copies[i]);
    for (int i = 0; i < 2; i++)
        // expect[free]: potential-deadlock warning "at another point" ranks=0,1
        MPI_Comm_free(&copies[errs("free") && rank ? 1 - i : i]);
}

static void write_file(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (errs("file") && rank == 1)
        // expect[file]@mpich: deadlock "to call MPI_File_iwrite_at_all"
        // expect[file]@openmpi: deadlock "has gone on to MPI_File_close"
        MPI_Recv(in, 1, MPI_CHAR, 0, 0, world, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, rank, out, 1, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void window(void)
{
    MPI_Win win;
    MPI_Group all, other;
    char *memory;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, world, &memory, &win);
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 1, (int[]){1}, &other);
    if (scenario("lock") && rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if (scenario("lock")) {
        usleep(rank ? 300000 : 900000); /* so rank 1 is inside the library before it is told */
        if (rank == 1)
            MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win); // related[lock]: blocked in MPI_Win_lock
        // expect[lock]: deadlock "for rank 0 to release its lock"
        MPI_Recv(in, 1, MPI_CHAR, 1, 0, world, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        MPI_Win_start(other, 0, win); // expect[start]: deadlock "has gone on to MPI_Win_free"
    MPI_Win_free(&win);
}

static void persistent(void)
{
#if MPI_VERSION >= 4
    MPI_Request requests[3];
    MPI_Status statuses[3];
    MPI_Send_init(out, 1, MPI_CHAR, 1 - rank, 1, world, &requests[0]);
    MPI_Barrier_init(world, MPI_INFO_NULL, &requests[1]);
    MPI_Recv_init(in, 2, MPI_CHAR, 1 - rank, MPI_ANY_TAG, world, &requests[2]);
    if (errs("persistent")) {
        MPI_Ssend_init(out, 1, MPI_CHAR, 1 - rank, 2, world, &requests[1]);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses); // expect[persistent]: deadlock "message with tag 2"
    }
    if (errs("collective") && rank == 1)
        MPI_Barrier(world);
    for (int round = 0; round < 2; round++) {
        usleep(rank * 20000);
        MPI_Startall(3, requests);
        // expect[collective]: deadlock "to call MPI_Barrier_init"
        MPI_Waitall(3, requests, statuses);
        REQUIRE(statuses[2].MPI_SOURCE == 1 - rank && statuses[2].MPI_TAG == 1);
    }
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    detach(LARGE, errs("detach"));
    detach(1, errs("small"));
    free_two();
    if (fixed() || scenario("file"))
        write_file();
    if (errs("start") || errs("lock"))
        window();
    persistent();
    MPI_Finalize();
    fprintf(stderr, "got through\n");
    return 0;
}
