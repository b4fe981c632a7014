/* Arrays that are not buffers. Each has slack behind it, so that the job survives. */
// ranks: 2
// flags: -O0 | -O2
#include "case.h"

static int rank;

/* glibc rounds a block up to 8 bytes past a multiple of 16. */
static void *allocate(size_t size, size_t missing)
{
    return calloc(1, fixed() ? size : size - missing);
}

static void completions(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status *statuses = allocate(3 * sizeof *statuses, 1);
    // expect: buffer-overflow "writes past the end of array_of_statuses" "needs 3 elements (count), but has room for 2"
    MPI_Waitall(3, requests, statuses);
    free(statuses);

    int done, few[2], enough[3];
    for (int tag = 0; tag < 3; tag++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    if (fixed())
        MPI_Waitsome(3, requests, &done, enough, MPI_STATUSES_IGNORE);
    else
        // expect: buffer-overflow warning "array_of_indices" "`few` is declared at line"
        MPI_Waitsome(3, requests, &done, few, MPI_STATUSES_IGNORE);
    /* Only two can complete now. */
    MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF);
    MPI_Waitsome(3, requests, &done, few, MPI_STATUSES_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, 2, MPI_COMM_SELF);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);

    MPI_Request *list = allocate(3 * sizeof *list, sizeof *list);
    for (int i = 0; i < 3; i++) {
        // expect: buffer-overflow "writes request past the end of its array"
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &list[i]);
        MPI_Request request = list[i];
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(list);
    MPI_Waitall(0, list, statuses);
}

static void counts_and_ranks(void)
{
    int all[2], *counts = allocate(2 * sizeof *counts, sizeof *counts), places[2] = {0, 1};
    counts[0] = counts[1] = 1;
    // expect: buffer-overflow ranks=0 "reads past the end of recvcounts" "one for each peer"
    MPI_Gatherv(&rank, 1, MPI_INT, all, counts, places, MPI_INT, 0, MPI_COMM_WORLD);

    MPI_Comm grid;
    // expect: buffer-overflow "periods" "(ndims)"
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 1}, counts, 0, &grid);
    MPI_Cart_coords(grid, 0, 2, counts); // expect: buffer-overflow "coords"
    MPI_Comm_free(&grid);
    free(counts);
}

static void strings(void)
{
    int length;
    char *name = allocate(MPI_MAX_PROCESSOR_NAME, 1);
    MPI_Get_processor_name(name, &length); // expect: buffer-overflow "MPI_MAX_PROCESSOR_NAME"
    free(name);

    /* It need only hold the name that it gets. */
    static char representation[sizeof "native"];
    MPI_File file;
    MPI_Offset start;
    MPI_Datatype types[2];
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_get_view(file, &start, &types[0], &types[1], representation);
    MPI_File_close(&file);

    name = allocate(5, 1);
    memcpy(name, "grid", 5);
    MPI_Comm_set_name(MPI_COMM_SELF, name); // expect: buffer-overflow "no null character"
    free(name);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    completions();
    counts_and_ranks();
    strings();
    MPI_Finalize();
    return 0;
}
