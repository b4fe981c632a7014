// ranks: 1
// needs: mpi4
// flags: -pthread
// options: --enable=nonportable
#include "case.h"

#include <pthread.h>

static MPI_Session session;

static void *count_sets(void *unused)
{
    int count;
    // Libraries differ in whether they give more than was asked for.
    // expect: thread-level|nonportable "the session asked for MPI_THREAD_FUNNELED"
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    return NULL;
}

int main(void)
{
    MPI_Info info;
    pthread_t thread;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", fixed() ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    pthread_create(&thread, NULL, count_sets, NULL);
    pthread_join(thread, NULL);
    MPI_Session_finalize(&session);
    return 0;
}
