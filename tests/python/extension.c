/* A library that calls MPI for a script, as PETSc and HDF5 do. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_held, is_wanted;

int start(void)
{
    int provided, rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void finish(void)
{
    MPI_Finalize();
}

void send_int(void)
{
    MPI_Send(&(int){1}, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

void receive(int as_float)
{
    void *value = malloc(sizeof(int));
    MPI_Recv(value, 1, as_float ? MPI_FLOAT : MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(value);
}

/* It calls MPI while another thread has the interpreter's lock, and waits for our mutex. */
void exchange_under_mutex(void)
{
    pthread_mutex_lock(&mutex);
    is_held = 1;
    while (!is_wanted)
        usleep(1000);
    int received;
    MPI_Sendrecv(&(int){1}, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&mutex);
}

int mutex_is_held(void)
{
    return is_held;
}

void take_mutex(void)
{
    is_wanted = 1;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}
