/* Touches a pending receive's buffer, in a process that makes watchpoints hard to have. */
#include "case.h"
#include "seccomp.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DESCRIPTORS = 256 };

static void exchange(bool touches)
{
    static volatile int received;
    static int sent;
    MPI_Request request;
    MPI_Irecv((int *)&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    if (touches)
        received = 100;
    sent++;
    MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(received == sent);
}

/* Closes what the first exchange has opened, and puts files of its own at those numbers. */
static void replace_descriptors(void)
{
    bool is_ours[DESCRIPTORS];
    for (int i = 0; i < DESCRIPTORS; i++)
        is_ours[i] = fcntl(i, F_GETFD) < 0;
    exchange(false);
    for (int i = 0; i < DESCRIPTORS; i++)
        is_ours[i] = is_ours[i] && fcntl(i, F_GETFD) >= 0 && dup2(STDOUT_FILENO, i) == i;
    exchange(false);
    for (int i = 0; i < DESCRIPTORS; i++)
        REQUIRE(!is_ours[i] || fcntl(i, F_GETFD) >= 0);
}

static void leave_few_descriptors(void)
{
    int next = dup(STDOUT_FILENO);
    struct rlimit limit;
    close(next);
    getrlimit(RLIMIT_NOFILE, &limit);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){next + 24, limit.rlim_max}) == 0);
}

int main(int argc, char **argv)
{
    if (scenario("seccomp"))
        forbid_perf_events();
    if (argc > 3) /* "seccomp", and a command to run under it */
        return execv(argv[2], argv + 2);
    MPI_Init(&argc, &argv);
    if (scenario("closes"))
        replace_descriptors();
    if (scenario("limit"))
        leave_few_descriptors();
    exchange(false);
    exchange(true);
    MPI_Finalize();
    return 0;
}
