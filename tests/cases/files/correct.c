// Uses of files that the standard defines, or that can do no harm.
// ranks: 3
// env@openmpi: OMPI_MCA_io=ompio | OMPI_MCA_io=^ompio
#include "case.h"

enum { MODE = MPI_MODE_CREATE | MPI_MODE_RDWR };

static int rank, got[3];
static MPI_File file;

static void put(int place, int value)
{
    MPI_File_write_at(file, place * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static int get(int place)
{
    MPI_File_read_at(file, place * sizeof(int), got, 1, MPI_INT, MPI_STATUS_IGNORE);
    return got[0];
}

static void reopened(void)
{
    MPI_File_open(MPI_COMM_WORLD, "reopened", MODE, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    put(3, 42); /* the same on all ranks */
    put(rank, -1);
    put(rank, rank);
    REQUIRE(get(rank) == rank);
    MPI_File_close(&file);
    MPI_File_open(MPI_COMM_WORLD, "reopened", MODE, MPI_INFO_NULL, &file);
    REQUIRE(get((rank + 1) % 3) == (rank + 1) % 3);
    MPI_Barrier(MPI_COMM_WORLD); /* a write after a read needs no sync */
    put(rank, 7);
    MPI_File_close(&file);
}

static void atomic(void)
{
    MPI_File_open(MPI_COMM_WORLD, "atomic", MODE, MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    put(0, rank);
    get(0);
    MPI_File_close(&file);
}

/* A chain of messages does what the barrier would, even through a rank without the file, or against
 * the direction of a synchronous send. */
static void ordered_by_messages(MPI_Comm comm, const char *name, bool is_synchronous)
{
    if (comm == MPI_COMM_NULL) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_File_open(comm, name, MODE, MPI_INFO_NULL, &file);
    if (rank == 0)
        get(0);
    if (is_synchronous && rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    else if (is_synchronous)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, comm);
    else if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        put(0, 1);
    MPI_File_close(&file);
}

/* Each step's read is handed over before the next, so the loop is not one long access. */
static void pipeline(void)
{
    MPI_File_open(MPI_COMM_WORLD, "pipeline", MODE, MPI_INFO_NULL, &file);
    for (int i = 0; i < 4 && rank < 2; i++) {
        if (rank == 0) {
            get(i);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            put(i, i);
        }
    }
    MPI_File_close(&file);
}

static void interleaved(void)
{
    MPI_Datatype cyclic;
    MPI_Request request;
    int values[] = {rank, rank, rank};
    MPI_Type_create_resized(MPI_INT, 0, 3 * sizeof(int), &cyclic);
    MPI_Type_commit(&cyclic);
    MPI_File_open(MPI_COMM_WORLD, "interleaved", MODE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, rank * sizeof(int), MPI_INT, cyclic, "native", MPI_INFO_NULL);
    for (int step = 0; step < 20; step++)
        MPI_File_write_all(file, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite(file, values, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_seek(file, -2, MPI_SEEK_CUR);
    MPI_File_read(file, got, 2, MPI_INT, MPI_STATUS_IGNORE);
    REQUIRE(got[0] == rank && got[1] == rank);
    MPI_File_close(&file);
    MPI_Type_free(&cyclic);
}

/* ROMIO gets through these only if they are completed in order. */
static void several_collectives_at_once(void)
{
    enum { COUNT = 4, BYTES = 1 << 18 };
    static char blocks[BYTES];
    MPI_Request requests[COUNT];
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", "enable");
    MPI_File_open(MPI_COMM_WORLD, "several", MODE, info, &file);
    for (int i = 0; i < COUNT; i++)
        MPI_File_iwrite_at_all(file, (3 * i + rank) * BYTES, blocks, BYTES, MPI_BYTE, &requests[i]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    MPI_File_close(&file);
    MPI_Info_free(&info);
}

static void shared_pointer(void)
{
    MPI_File_open(MPI_COMM_WORLD, "log", MODE, MPI_INFO_NULL, &file);
    if (rank == 0)
        MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    REQUIRE(get(1 + rank) == rank);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_File_open(MPI_COMM_WORLD, "log", MODE | MPI_MODE_APPEND, MPI_INFO_NULL, &file);
    get(0);
    if (rank == 1)
        MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Comm pair;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : MPI_UNDEFINED, rank, &pair);
    reopened();
    atomic();
    ordered_by_messages(pair, "relayed", false);
    if (rank < 2) {
        ordered_by_messages(pair, "synchronous", true);
        MPI_Comm_free(&pair);
    }
    pipeline();
    interleaved();
#ifndef OPEN_MPI /* whose copy of ROMIO lacks these calls */
    several_collectives_at_once();
#endif
    shared_pointer();
    MPI_Finalize();
    return 0;
}
