/* Disagreements after which the library could only hang. The twin makes every call rightly. */
// ranks: 3
// twin[root,amount,skipped,nonblocking,fence,free,file,dims,group,high]: none
#include "case.h"

static int rank;

static bool errs(const char *tag)
{
    return rank == 2 && scenario(tag) && !fixed();
}

static void objects(MPI_Comm world)
{
    MPI_Comm grid;
    MPI_Win window;
    MPI_File file;
    int *memory, dims = errs("dims") ? 2 : 3;
    // expect[dims]: collective-mismatch "rank 2: MPI_Cart_create with dims = 2; periods = 0"
    MPI_Cart_create(world, 1, &dims, (int[]){0}, 0, &grid);
    if (scenario("dims"))
        MPI_Abort(world, 0);
    if (!errs("free"))
        MPI_Barrier(grid);
    MPI_Comm_free(&grid); // expect[free]: collective-mismatch "ranks 0-1: MPI_Barrier"

    MPI_Win_allocate(64, 1, MPI_INFO_NULL, world, &memory, &window);
    if (!errs("fence"))
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window); // expect[fence]: collective-mismatch "ranks 0-1: MPI_Win_fence"

    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (!errs("file"))
        MPI_File_write_at_all(file, rank * 4L, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file); // expect[file]: collective-mismatch "MPI_File_write_at_all"
}

/* Arguments that only some of the members share. */
static void subgroups(MPI_Comm world)
{
    MPI_Group all, own;
    MPI_Comm side, both, merged;
    int is_low = rank == 0;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, is_low ? 1 : 2, errs("group") ? (int[]){2, 1} : (int[]){!is_low, 2}, &own);
    // expect[group]: collective-mismatch "rank 2: MPI_Comm_create with group = 2, 1"
    MPI_Comm_create(world, own, &side);
    if (scenario("group"))
        MPI_Abort(world, 0);
    MPI_Intercomm_create(side, 0, world, is_low, 0, &both);
    // expect[high]: collective-mismatch "rank 1: MPI_Intercomm_merge with high = 1"
    MPI_Intercomm_merge(both, !is_low && !errs("high"), &merged);
    if (scenario("high"))
        MPI_Abort(world, 0);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);
    MPI_Group_free(&own);
    MPI_Group_free(&all);
}

int main(int argc, char **argv)
{
    static int data[1 << 16];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);

    if (errs("call"))
        // expect[call]: collective-mismatch "ranks 0-1: MPI_Allreduce" ranks=0,1,2
        MPI_Barrier(world);
    else
        // related[call]: ranks 0-1: MPI_Allreduce
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, world);

    // expect[root]: collective-mismatch "rank 2: MPI_Bcast with root 1" "rank 2 differs from"
    MPI_Bcast(data, 1, MPI_INT, errs("root") ? 1 : 0, world);
    // expect[amount]: collective-mismatch "amount of data" "rank 2: MPI_Allreduce of nothing"
    MPI_Allreduce(MPI_IN_PLACE, data, errs("amount") ? 0 : 1 << 16, MPI_INT, MPI_SUM, world);
    if (scenario("amount"))
        MPI_Barrier(world);

    if (errs("nonblocking")) {
        MPI_Barrier(world); // expect[nonblocking]: collective-mismatch "ranks 0-1: MPI_Ibarrier"
    } else {
        MPI_Ibarrier(world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    subgroups(world);
    if (!scenario("skipped"))
        objects(world);
    if (!errs("skipped"))
        MPI_Barrier(world); // expect[skipped]: collective-mismatch "rank 2: MPI_Finalize"
    MPI_Finalize();
    return 0;
}
