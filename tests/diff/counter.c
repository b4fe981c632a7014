/* Sums a counter as often as its argument says. With a second, no file may grow past that size. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc > 2)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){atol(argv[2]), atol(argv[2])});
    /* As a second job with the same folder would. */
    if (getenv("REPLACE") &&
        (unlink(getenv("REPLACE")) != 0 || ftruncate(creat(getenv("REPLACE"), 0600), 65536) != 0))
        return 1;
    long sum = 0;
    for (long step = 0; step < atol(argv[1]); step++)
        MPI_Allreduce(&step, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    printf("sum %ld\n", sum);
    MPI_Finalize();
    return 0;
}
