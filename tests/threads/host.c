/* Opens the first plugin before MPI starts and the others after, each outside the global scope. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int ask_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_SELF, &size);
    return size;
}

int main(int argc, char **argv)
{
    int provided;
    dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (int i = 1; i < argc; i++) {
        int (*run)(int (*)(void)) = dlsym(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), "run");
        printf("sum %d\n", run(ask_size));
    }
    return MPI_Finalize();
}
