/* A program with a fault for each argument, none of which stops it. */
#include "case.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void reduce_wrongly(void)
{
    double in = 1, out = 1;
    MPI_Reduce_local(&in, &out, 1, MPI_DOUBLE, MPI_BXOR); // the error
    if (scenario("another-call"))
        MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_BXOR, MPI_COMM_SELF);
}

static void reduce_through_another_caller(void)
{
    reduce_wrongly();
}

static void leak_a_type(void)
{
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
}

static void fork_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
}

static void print_environment(int rank)
{
    const char *preload = getenv("LD_PRELOAD");
    const char *own = getenv("USERS_OWN");
    printf("rank %d: %s %s\n", rank, preload ? preload : "", own ? own : "");
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (scenario("change-folder"))
        REQUIRE(chdir("/") == 0);
    bool errs = scenario("error") || (scenario("error-on-1") && rank == 1);
    for (int i = 0; errs && i < 100; i++)
        reduce_wrongly();
    if (scenario("another-caller"))
        reduce_through_another_caller();
    if (scenario("warning"))
        leak_a_type();
    if (scenario("fork"))
        fork_a_child();
    if (scenario("environment"))
        print_environment(rank);
    if (scenario("debuginfod"))
        puts(getenv("DEBUGINFOD_URLS"));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("result");
    fflush(stdout);
    if (scenario("killed"))
        raise(SIGKILL);
    if (scenario("hang"))
        sleep(100);
    MPI_Finalize();
    return scenario("status") ? 3 : 0;
}
