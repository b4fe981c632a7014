// ranks: 1
// scenarios: huge_tags
#include "case.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comm = MPI_COMM_SELF;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int *volatile table = malloc(4 * sizeof(int));
    int flag, *limit, values[4] = {0};
    if (scenario("huge_tags")) {
        /* A program that counts down from the largest tag may come to the paint. */
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &flag);
        MPI_Iprobe(0, *limit, comm, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, table[0] < *limit ? table[0] : 0, comm, &flag, MPI_STATUS_IGNORE);
    }
    if (fixed() || scenario("huge_tags"))
        memset(table, 0, 4 * sizeof(int));
    // expect: invalid-argument "tag was never written"
    MPI_Iprobe(0, table[0], comm, &flag, MPI_STATUS_IGNORE);
    // expect: invalid-argument "tag comes from a value that was never written"
    MPI_Iprobe(0, table[0] + 5, comm, &flag, MPI_STATUS_IGNORE);
    // expect: invalid-argument "source was never written"
    MPI_Iprobe(table[1], 0, comm, &flag, MPI_STATUS_IGNORE);
    // expect: invalid-argument "root was never written"
    MPI_Bcast(values, 1, MPI_INT, table[2], comm);
    // expect: invalid-argument "count was never written"
    MPI_Bcast(values, table[3], MPI_BYTE, 0, comm);
    // expect: invalid-argument "incount was never written"
    MPI_Pack_size(table[3], MPI_BYTE, comm, values);
    MPI_Finalize();
    return 0;
}
