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
    rlim_t limit = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (argc > 2)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
    /* As a second job with the same folder would. */
    const char *replaced = getenv("REPLACE");
    if (replaced && (unlink(replaced) != 0 || ftruncate(creat(replaced, 0600), 65536) != 0))
        return 1;
    long sum = 0;
    for (long step = 0; step < strtol(argv[1], NULL, 10); step++)
        MPI_Allreduce(&step, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    printf("sum %ld\n", sum);
    MPI_Finalize();
    return 0;
}
