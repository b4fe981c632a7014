// Accesses through one collective open. Each function is a fault of its own, with a file of its own.
// ranks: 3
// env@openmpi: OMPI_MCA_io=ompio | OMPI_MCA_io=^ompio
#include "case.h"

enum { N = 8 };

static int rank, data[4 * N], got[4 * N];
static MPI_File file;

static void open_file(const char *name)
{
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}

static void sync_barrier_sync(void)
{
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

static void offset_in_elements(void)
{
    open_file("offsets");
    MPI_Offset offset = rank * N * (fixed() ? sizeof(int) : 1);
    // expect: io-race "races with MPI_File_write_at" "of offsets" "offsets count etypes"
    // related: conflicting access here
    MPI_File_write_at(file, offset, data, N, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void ghost_columns(void)
{
    MPI_Datatype block;
    int sizes[] = {4, 13}, parts[] = {4, fixed() || rank > 0 ? 4 : 5}, starts[] = {0, 4 * rank};
    MPI_Type_create_subarray(2, sizes, parts, starts, MPI_ORDER_C, MPI_INT, &block);
    MPI_Type_commit(&block);
    open_file("ghosts");
    MPI_File_set_view(file, 100, MPI_INT, block, "native", MPI_INFO_NULL);
    // expect: io-race ranks=0,1 "in one MPI_File_write_all" "byte 116 of" "some of bytes 100-275"
    MPI_File_write_all(file, data, parts[0] * parts[1], MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&block);
}

static void individual_pointers(void)
{
    open_file("pointers");
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_seek(file, rank * N, MPI_SEEK_SET);
    for (int i = 0; i < (fixed() || rank != 1 ? N : N + 1); i++)
        // expect: io-race ranks=1,2 "byte 64 of" "writes bytes 32-67"
        MPI_File_write(file, &data[i], 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void read_neighbour(void)
{
    open_file("neighbour");
    MPI_File_write_at_all(file, rank * sizeof data, data, N, MPI_INT, MPI_STATUS_IGNORE);
    if (fixed())
        sync_barrier_sync();
    if (rank == 0)
        // expect: io-race ranks=0,1 "MPI_File_read_at races with MPI_File_write_at_all"
        MPI_File_read_at(file, sizeof data, got, N, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

enum omission { SYNCS, SECOND_SYNC, BARRIER };

static void read_without(enum omission omitted, const char *name)
{
    open_file(name);
    if (rank == 1)
        MPI_File_write_at(file, 0, data, N, MPI_INT, MPI_STATUS_IGNORE);
    if (fixed() || omitted != SYNCS)
        MPI_File_sync(file);
    if (fixed() || omitted != BARRIER)
        MPI_Barrier(MPI_COMM_WORLD);
    if (fixed() || omitted == BARRIER)
        MPI_File_sync(file);
    if (rank == 2)
        MPI_File_read_at(file, 4, got, N, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void message_before_the_wait(void)
{
    MPI_Request request;
    open_file("nonblocking");
    if (rank == 0) {
        MPI_File_iwrite_at(file, 0, data, N, MPI_INT, &request);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        // expect: io-race ranks=0,1 "races with MPI_File_iwrite_at"
        MPI_File_read_at(file, fixed() ? sizeof data : 0, got, N, MPI_INT, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

static void own_pending_write(void)
{
    MPI_Request request;
    open_file("pending");
    MPI_File_iwrite_at(file, rank * sizeof data, data, N, MPI_INT, &request);
    if (fixed())
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    // expect: io-race "complete the nonblocking"
    MPI_File_read_at(file, rank * sizeof data, got, N, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void split_collective(void)
{
    open_file("split");
    // expect: io-race "in one MPI_File_write_at_all_begin" "start at the same byte"
    MPI_File_write_at_all_begin(file, fixed() ? rank * sizeof data : 0, data, N, MPI_INT);
    MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void header_under_ordered_data(void)
{
    open_file("ordered");
    MPI_File_write_ordered(file, data, 1 + rank, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, data, 1 + rank, MPI_INT, MPI_STATUS_IGNORE);
    if (rank == 0)
        // expect: io-race ranks=0,2 "MPI_File_write_ordered writes bytes 36-47"
        MPI_File_read_at(file, fixed() ? 24 : 44, got, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void header_under_shared_data(void)
{
    open_file("shared");
    if (fixed())
        MPI_File_seek_shared(file, 4, MPI_SEEK_SET);
    // expect-anywhere: io-race "of shared" "MPI_File_seek_shared"
    if (rank == 0)
        MPI_File_write_at(file, 0, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    else
        MPI_File_write_shared(file, data, N, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void cut_while_read(void)
{
    open_file("cut");
    if (rank == 0)
        MPI_File_write_at(file, 0, data, N, MPI_INT, MPI_STATUS_IGNORE);
    sync_barrier_sync();
    if (rank == 2)
        MPI_File_read_at(file, 0, got, N, MPI_INT, MPI_STATUS_IGNORE);
    if (fixed())
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_set_size(file, 8); // expect: io-race ranks=0,2 "cuts the file at byte 8"
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 4 * N; i++)
        data[i] = 100 * rank + i;
    offset_in_elements();
    ghost_columns();
    individual_pointers();
    read_neighbour();
    read_without(SYNCS, "syncs");        // expect: io-race warning "both before and after"
    read_without(SECOND_SYNC, "second"); // expect: io-race warning "once more after the barrier"
    read_without(BARRIER, "barrier");    // expect: io-race ranks=1,2 "byte 4 of barrier"
    message_before_the_wait();
    own_pending_write();
    split_collective();
    header_under_ordered_data();
    header_under_shared_data();
    cut_while_read();
    MPI_Finalize();
    return 0;
}
