/* One cause is one finding, wherever the bytes go next. */
// ranks: 2
#include "case.h"

struct padded {
    int key;
    double value;
};

static void keep_largest(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    struct padded *a = in, *b = in_out;
    b->value = a->value > b->value ? a->value : b->value;
}

static void reduce_padding(void)
{
    MPI_Datatype bytes;
    MPI_Op op;
    MPI_Type_contiguous(sizeof(struct padded), MPI_BYTE, &bytes);
    MPI_Type_commit(&bytes);
    MPI_Op_create(keep_largest, 1, &op);
    struct padded *item = malloc(sizeof *item), best;
    if (fixed())
        item->key = 1;
    item->value = 1;
    // expect: uninit-payload warning "the member `key`"
    MPI_Allreduce(item, &best, 1, bytes, op, MPI_COMM_WORLD);
    free(item);
    MPI_Op_free(&op);
    MPI_Type_free(&bytes);
}

int main(int argc, char **argv)
{
    int rank, position = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double *values = fixed() ? calloc(8, sizeof *values) : malloc(8 * sizeof *values);
    double *back = malloc(8 * sizeof *back), *copy = malloc(8 * sizeof *copy);
    if (rank == 0) {
        MPI_Send(values, 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); // expect: uninit-payload ranks=0
        MPI_Recv(back, 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(back, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        memcpy(copy, back, 8 * sizeof *copy);
        MPI_Send(copy, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, back, 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    free(values);
    values = fixed() ? calloc(8, sizeof *values) : malloc(8 * sizeof *values);
    static double copied[8];
    memcpy(copied, values, sizeof copied);

    char packed[64];
    // expect: uninit-payload "packs"
    MPI_Pack(values, 8, MPI_DOUBLE, packed, sizeof packed, &position, MPI_COMM_WORLD);
    MPI_Bcast(packed, position, MPI_PACKED, 0, MPI_COMM_WORLD);

    MPI_Bcast(copied, 8, MPI_DOUBLE, 0, MPI_COMM_WORLD); // expect: uninit-payload "`copied`"

    reduce_padding();
    free(values);
    free(back);
    free(copy);
    MPI_Finalize();
    return 0;
}
