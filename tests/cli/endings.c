/* A correct program that ends in the way that its argument names. */
#include "case.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void fork_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    int rank, flag;
    if (scenario("no-call"))
        return 0;
    if (scenario("fails-early"))
        return 1;
    if (scenario("sleeps"))
        return (int)sleep(60);
    if (scenario("killed-early"))
        raise(SIGKILL);
    if (scenario("only-asks")) {
        MPI_Initialized(&flag);
        _exit(0);
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (scenario("fork"))
        fork_a_child();
    MPI_Barrier(MPI_COMM_WORLD);
    if (scenario("abort") && rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 0);
    if (scenario("killed") && rank == 0)
        raise(SIGKILL);
    if (scenario("terminated") && rank == 0)
        raise(SIGTERM);
    if (scenario("abort") || scenario("killed") || scenario("terminated"))
        sleep(60);
    MPI_Finalize();
    if (scenario("killed-late"))
        raise(SIGKILL);
    if (scenario("_exit"))
        _exit(0);
    if (scenario("exec"))
        execlp("true", "true", NULL);
    return scenario("fails") && rank == 0;
}
