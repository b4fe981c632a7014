// Calls before MPI starts and after it ends.
// ranks: 1
// ranks[exit]: 2
#include "case.h"

static int rank;

static void ask_rank_at_exit(void)
{
    int is_finalized;
    MPI_Finalized(&is_finalized);
    if (!is_finalized || !fixed())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); // expect[atexit]: use-after-finalize
}

int main(int argc, char **argv)
{
    int provided;
    if (scenario("before") && !fixed())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); // expect[before]: use-before-init "MPI_Comm_rank"
    if (scenario("only-finalize") && !fixed())
        MPI_Finalize(); // expect[only-finalize]: use-before-init
    if (scenario("atexit"))
        atexit(ask_rank_at_exit);

    // related[twice,again]: started here
    MPI_Init(&argc, &argv); // expect[exit]: missing-finalize
    if (scenario("twice") && !fixed())
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SINGLE, &provided); // expect[twice]: double-init
    MPI_Barrier(MPI_COMM_WORLD); // related[exit]: its last MPI call
    if (scenario("exit") && !fixed())
        return 0;

    MPI_Finalize(); // related[after,atexit,finalize-twice,again]: finalized here
    if (fixed())
        return 0;
    if (scenario("after"))
        MPI_Barrier(MPI_COMM_WORLD); // expect[after]: use-after-finalize "MPI_Barrier"
    if (scenario("finalize-twice"))
        MPI_Finalize(); // expect[finalize-twice]: use-after-finalize
    if (scenario("again"))
        MPI_Init(&argc, &argv); // expect[again]: double-init "cannot be started again"
    return 0;
}
