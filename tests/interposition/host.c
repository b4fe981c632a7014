/* Loads each plugin named, and runs its main. The words "deep", "global" and "lazy" change how the
 * next one is loaded. With -DSTARTS_MPI it starts MPI itself, and rank 1 receives what the last
 * plugin sends. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef STARTS_MPI
#include <mpi.h>
#endif

static int run_plugins(char **words)
{
    int status = 0;
    for (int mode = RTLD_NOW; *words; words++) {
        if (strcmp(*words, "deep") == 0) {
            mode |= RTLD_DEEPBIND;
        } else if (strcmp(*words, "global") == 0) {
            mode |= RTLD_GLOBAL;
        } else if (strcmp(*words, "lazy") == 0) {
            mode ^= RTLD_NOW | RTLD_LAZY;
        } else {
            void *plugin = dlopen(*words, mode);
            if (!plugin)
                return printf("%s\n", dlerror());
            status |= ((int (*)(void))dlsym(plugin, "main"))();
            mode = RTLD_NOW;
        }
    }
    return status;
}

int main(int argc, char **argv)
{
#ifdef STARTS_MPI
    MPI_Init(&argc, &argv);
    int rank, cells[4];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = run_plugins(argv + 1);
    if (rank == 1)
        MPI_Recv(cells, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return status;
#else
    (void)argc;
    return run_plugins(argv + 1);
#endif
}
