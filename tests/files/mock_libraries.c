/* Reads and writes through functions with the names that HDF5 and PnetCDF give theirs. */
#include "case.h"

static MPI_File file;
static int rank;

static void H5FD_write(int place)
{
    MPI_File_write_at(file, place * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static void ncmpio_read_write(int place)
{
    MPI_File_write_at(file, place * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            H5FD_write(0);
            ncmpio_read_write(1);
        }
        if (!scenario("unordered"))
            MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
