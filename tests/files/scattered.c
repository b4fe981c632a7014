/* Makes more accesses than a history holds, of sizes that keep them from being joined. */
#include "case.h"

int main(int argc, char **argv)
{
    MPI_File file;
    char bytes[16] = {0};
    MPI_Init(&argc, &argv);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int i = 0; i < 40000; i++)
        MPI_File_write_at(file, i * 17L, bytes, 1 + i % 16, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
