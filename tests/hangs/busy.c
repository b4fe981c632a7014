/* Makes and frees requests, communicators and threads until the file "go" exists. */
#include <mpi.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *ask_time(void *unused)
{
    MPI_Wtime();
    return unused;
}

static void exchange(MPI_Comm comm, int rank)
{
    int in[2], is_done = 0;
    MPI_Request requests[5];
    MPI_Irecv(&in[0], 1, MPI_INT, 1 - rank, 0, comm, &requests[0]);
    MPI_Recv_init(&in[1], 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Ibarrier(comm, &requests[2]);
    for (int tag = 0; tag < 2; tag++)
        MPI_Issend(&rank, 1, MPI_INT, 1 - rank, tag, comm, &requests[3 + tag]);
    MPI_Comm_free(&comm);
    for (; !is_done; usleep(100))
        MPI_Testall(5, requests, &is_done, (MPI_Status[5]){0});
    MPI_Request_free(&requests[1]);
}

int main(int argc, char **argv)
{
    int rank, may_end = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; !may_end; round++) {
        MPI_Comm copy;
        pthread_t thread;
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &copy);
        exchange(copy, rank);
        pthread_create(&thread, NULL, ask_time, NULL);
        pthread_join(thread, NULL);
        if (round % 64 == 0 && fork() == 0)
            _exit(0);
        wait(NULL);
        may_end = access("go", F_OK) == 0;
        MPI_Bcast(&may_end, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
