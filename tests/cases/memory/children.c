/* Whatever a child process does, on any thread, is no business of the rank's. */
// ranks: 1
// flags: -pthread
#include "case.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static void *pending, *from_mpi;
static atomic_bool is_done;

static int status_of(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

static pid_t start_child(int signal_number)
{
    pid_t child = fork();
    if (child)
        return child;
    free(pending);
    free(realloc(malloc(100), 100000));
    if (signal_number)
        raise(signal_number);
    _exit(3);
}

static void *run_children(void *unused)
{
    for (int round = 0; round < 10; round++) {
        REQUIRE(WEXITSTATUS(status_of(start_child(0))) == 3);
        REQUIRE(WTERMSIG(status_of(start_child(SIGTERM))) == SIGTERM);
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (!child) {
            execl(round % 2 ? "/bin/true" : "/no/such/program", "true", NULL);
            _exit(4);
        }
        REQUIRE(WEXITSTATUS(status_of(child)) == (round % 2 ? 0 : 4));
        // NOLINTBEGIN(cert-env33-c): these are what is tested
        REQUIRE(WEXITSTATUS(system("exit 5")) == 5);
        REQUIRE(WEXITSTATUS(pclose(popen("exit 6", "r"))) == 6);
        // NOLINTEND(cert-env33-c)
    }
    is_done = 1;
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    pending = malloc(64);
    MPI_Irecv(pending, 64, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);

    pthread_t thread;
    pthread_create(&thread, NULL, run_children, NULL);
    while (!is_done) {
        MPI_Alloc_mem(64, MPI_INFO_NULL, &from_mpi);
        MPI_Free_mem(from_mpi);
    }
    pthread_join(thread, NULL);
    REQUIRE(WTERMSIG(status_of(start_child(SIGSEGV))) == SIGSEGV);
    pid_t child = fork();
    if (!child)
        exit(0);
    REQUIRE(status_of(child) == 0);

    MPI_Send("", 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(pending);
    MPI_Finalize();
    return 0;
}
