// A message names the argument that is wrong, and says where a handle came from.
// skip@standard: MPICH's file calls crash there on MPI_FILE_NULL
// skip[displs]@standard:
#include "case.h"

#include <limits.h>

static int rank, cells[8];

static void use_null_handles(void)
{
    MPI_File file;
    MPI_Offset size;
    int mode = fixed() ? MPI_MODE_RDWR | MPI_MODE_CREATE : MPI_MODE_RDWR;
    // related: MPI_File_open failed here
    MPI_File_open(MPI_COMM_WORLD, "absent.dat", mode, MPI_INFO_NULL, &file);
    if (!fixed())
        file = MPI_FILE_NULL;
    MPI_File_get_size(file, &size); // expect: invalid-handle cause "absent.dat, which failed"
    MPI_File_close(&file);          // expect: invalid-handle consequence

    MPI_Comm workers;
    // related: MPI_Comm_split returned it here
    MPI_Comm_split(MPI_COMM_WORLD, rank || fixed() ? 0 : MPI_UNDEFINED, 0, &workers);
    MPI_Barrier(workers); // expect: invalid-handle cause "color was MPI_UNDEFINED"
    if (workers != MPI_COMM_NULL)
        MPI_Comm_free(&workers);

    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    if (!fixed())
        MPI_Type_free(&pair); // related: last freed here
    MPI_Type_free(&pair);     // expect: invalid-handle cause "MPI_Type_free set to"
}

static void name_world_rank(void)
{
    MPI_Comm alone;
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone); // related: communicator created here
    // expect: invalid-argument cause "has 1 rank;" "a rank of MPI_COMM_WORLD"
    MPI_Bcast(cells, 1, MPI_INT, fixed() ? 0 : rank, alone);
    MPI_Comm_free(&alone);
}

static void disagree(void)
{
    MPI_Comm copy;
    int sum;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); // related: created here
    // expect: collective-mismatch cause "of 2 ranks (from MPI_Comm_dup)" "the same operation"
    MPI_Allreduce(cells, &sum, 1, MPI_INT, rank || fixed() ? MPI_SUM : MPI_MAX, copy);
    MPI_Comm_free(&copy);
}

static void overrun(void)
{
    MPI_Datatype column;
    MPI_Type_vector(2, 1, fixed() ? 7 : 8, MPI_INT, &column); // related: datatype created here
    MPI_Type_commit(&column);
    // expect: buffer-overflow cause "the datatype's strides"
    MPI_Sendrecv(cells, 1, column, 0, 0, (int[2]){0}, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&column);
}

static void displace(void)
{
    int counts[] = {1, 1}, displs[] = {0, fixed() ? 1 : (int)(INT_MAX + 9u)};
    char *whole = malloc(2);
    // expect[displs]: buffer-overflow|invalid-buffer "displs[1] is -2147483640" "overflow of int"
    MPI_Gatherv("a", 1, MPI_CHAR, whole, counts, displs, MPI_CHAR, 0, MPI_COMM_WORLD);
    free(whole);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (scenario("displs")) {
        displace();
    } else {
        use_null_handles();
        name_world_rank();
        disagree();
        overrun();
    }
    MPI_Finalize();
    return 0;
}
