// ranks: 4
#include "case.h"

enum { MODE = MPI_MODE_CREATE | MPI_MODE_RDWR };

static int rank;

static void write_one(MPI_Comm comm, const char *name, int place)
{
    MPI_File file;
    MPI_File_open(comm, name, MODE, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, place * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* The twin passes a baton. */
static void each_by_itself(void)
{
    if (fixed() && rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    write_one(MPI_COMM_SELF, "self", 0); // expect: io-race "self, which they opened separately"
    if (fixed() && rank < 3)
        MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void in_halves(MPI_Comm half)
{
    write_one(half, "halves", fixed() ? rank : rank % 2); // expect: io-race "halves, which"
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 1 has written nothing, but passes on what it learnt in the close. */
static void order_through_another_member(MPI_Comm half)
{
    MPI_File file;
    if (rank < 2) {
        MPI_File_open(half, "relay", MODE, MPI_INFO_NULL, &file);
        MPI_File_write_at(file, 0, &rank, rank == 0, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    if (rank == 2) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        write_one(MPI_COMM_SELF, "relay", 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void header_through_another_handle(void)
{
    MPI_File file;
    int got;
    MPI_File_open(MPI_COMM_WORLD, "nested", MODE, MPI_INFO_NULL, &file);
    if (rank == 0)
        write_one(MPI_COMM_SELF, "./nested", 0);
    if (fixed()) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_sync(file);
    }
    if (rank == 3)
        // expect: io-race ranks=0,3 "opened separately"
        MPI_File_read_at(file, 0, &got, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Comm half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    each_by_itself();
    in_halves(half);
    order_through_another_member(half);
    header_through_another_handle();
    MPI_Comm_free(&half);
    MPI_Finalize();
    return 0;
}
