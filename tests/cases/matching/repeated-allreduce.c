// The digest of a repeated allreduce leaves before its buffers are checked. The last round is bad.
// ranks: 3
#include "case.h"

enum { ROUNDS = 20 };

static void sum(const void *term, MPI_Datatype type, MPI_Op op)
{
    void *total = malloc(sizeof(int));
    // expect[type]: collective-mismatch "type of data"
    // expect[operation]: collective-mismatch "MPI_MAX"
    // expect[unwritten]: uninit-payload
    // expect[explained]: buffer-type
    MPI_Allreduce(term, total, 1, type, op, MPI_COMM_WORLD);
    free(total);
}

int main(int argc, char **argv)
{
    static int whole = 1;
    static float real = 1;
    int rank, *unwritten = malloc(sizeof *unwritten);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 1; round < ROUNDS; round++)
        sum(&whole, MPI_INT, MPI_SUM);

    bool is_odd_one = rank == 1 && !fixed();
    if (scenario("type"))
        sum(is_odd_one ? (void *)&real : &whole, is_odd_one ? MPI_FLOAT : MPI_INT, MPI_SUM);
    if (scenario("operation"))
        sum(&whole, MPI_INT, is_odd_one ? MPI_MAX : MPI_SUM);
    if (scenario("unwritten"))
        sum(is_odd_one ? unwritten : &whole, MPI_INT, MPI_SUM);
    /* The rank that repeats itself is at fault, and its own finding says why the others differ. */
    if (scenario("explained"))
        sum(&real, is_odd_one ? MPI_INT : MPI_FLOAT, MPI_SUM);
    free(unwritten);
    return MPI_Finalize();
}
