/* Rank 1 keeps the others waiting in the way that the arguments name, until a file "go" appears. */
#define _GNU_SOURCE
#include "case.h"
#include "seccomp.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_released;

/* Fails if anything cuts a sleep short. */
__attribute__((noinline)) static void sleep_until_released(void)
{
    volatile char large_frame[100000];
    large_frame[0] = 0;
    while (access("go", F_OK) != 0)
        REQUIRE(nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL) == 0); // sleeps
    is_released = large_frame[0] + 1;
}

static void *run_sleeper(void *unused)
{
    sleep_until_released();
    return unused;
}

__attribute__((noinline)) static void compute_until_released(void)
{
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, run_sleeper, NULL);
    // clang-format off
    while (!is_released) continue; // computes
    // clang-format on
    pthread_join(sleeper, NULL);
}

static void fail_on_signal(int number)
{
    _exit(number);
}

/* Cheaply, so that many ranks can. */
static void poll_until_complete(MPI_Request *request)
{
    for (int is_complete = 0; !is_complete; usleep(20000)) {
        MPI_Wtime();
        MPI_Test(request, &is_complete, MPI_STATUS_IGNORE); // polls
    }
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Comm copy;
    MPI_Request request;
    for (int index = 1; index < argc; index++)
        if (strcmp(argv[index], "no-perf") == 0)
            forbid_perf_events();
    signal(SIGRTMAX - 1, fail_on_signal);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 3, 0, &copy); // splits
    MPI_Bcast(&provided, 1, MPI_INT, 0, copy);          // broadcasts
    if (scenario("fork") && fork() == 0)
        _exit(MPI_Wtime() < 0);
    wait(NULL);
    if (rank == 1 && scenario("compute"))
        compute_until_released(); // calls the loop
    else if (rank == 1)
        sleep_until_released(); // calls the sleep
    if (scenario("poll")) {
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        poll_until_complete(&request);
    }
    MPI_Barrier(copy); // waits
    for (int number = SIGRTMIN; number < SIGRTMAX - 1; number++)
        REQUIRE(signal(number, SIG_DFL) == SIG_DFL);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    return 0;
}
