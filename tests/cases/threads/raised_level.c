// A setting of the job makes the library provide more than the program asks for.
// ranks: 1
// flags: -pthread
// options[plain,funneled]: --enable=nonportable
// env@openmpi: OMPI_MPI_THREAD_LEVEL=3
// env@mpich: MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE MPIR_CVAR_ASYNC_PROGRESS=1
// env[funneled]@impi: I_MPI_ASYNC_PROGRESS=1
// only[funneled]: mpich
// scenarios: unasked
#include "case.h"

#include <pthread.h>

static void *ask_rank(void *unused)
{
    int rank;
    // expect[plain]: nonportable "MPI_Init gave MPI_THREAD_MULTIPLE"
    // expect[funneled]: nonportable "asked for MPI_THREAD_FUNNELED, and was given MPI_THREAD_MULTIPLE"
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    if (fixed())
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    else if (scenario("funneled"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    else
        MPI_Init(&argc, &argv);
    pthread_create(&thread, NULL, ask_rank, NULL);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
