// Accesses that hit a watchpoint, or nearly, and are right.
// flags: -O0 | -O3 -march=native -pthread
#include "case.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 64 };

static int rank, peer;
static void *sent;
static volatile double sink;
static volatile sig_atomic_t traps;

#define STEP __attribute__((noinline)) static void

static void post(void *buffer, int count, MPI_Datatype type, MPI_Request *request)
{
    MPI_Irecv(buffer, count, type, peer, 0, MPI_COMM_WORLD, request);
    MPI_Send(sent, count, type, peer, 0, MPI_COMM_WORLD);
}

STEP use_neighbours(void)
{
    static struct {
        _Alignas(64) char text[6];
        short received, after;
    } record = {"hello", 0, 0};
    MPI_Request request;
    post(&record.received, 1, MPI_SHORT, &request);
    const char *volatile text = record.text;
    REQUIRE(strlen(text) == 5 && strchr(text, 'x') == NULL);
    record.after++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Vector code loads both halves of each pair. */
STEP use_gaps(void)
{
    static double pairs[N][2], out[N];
    MPI_Datatype firsts;
    MPI_Request request;
    MPI_Type_vector(N, 1, 2, MPI_DOUBLE, &firsts);
    MPI_Type_commit(&firsts);
    post(pairs, 1, firsts, &request);
    for (int i = 0; i < N; i++)
        out[i] = 2 * pairs[i][1];
    for (int i = 0; i < N; i++)
        pairs[i][1] += out[N - 1 - i];
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&firsts);
}

/* The compiler may load the value first, and then choose. */
STEP use_if_complete(void)
{
    int value, is_complete;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    sink = is_complete ? value : rank;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    do
        MPI_Request_get_status(request, &is_complete, MPI_STATUS_IGNORE);
    while (!is_complete);
    REQUIRE(value == peer);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Irecv(&value, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    sink = value;
}

STEP use_send_buffers(void)
{
    static volatile int value, answer;
    MPI_Request request;
    MPI_Issend((int *)&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    sink = value;
    MPI_Request_free(&request);
    MPI_Recv((int *)&answer, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    value++;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int size;
    for (int i = 0; i < *count; i++) {
        ((double *)inout)[i] += ((double *)in)[i];
        MPI_Type_size(*type, &size);
    }
}

STEP reduce_by_callback(void)
{
    double sums[2];
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(add, 1, &op);
    MPI_Iallreduce(sent, sums, 2, MPI_DOUBLE, op, MPI_COMM_WORLD, &request);
    for (int is_complete = 0; !is_complete;)
        MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    sink = sums[0];
    MPI_Op_free(&op);
}

/* The data lies where the watchpoints start, and one of the flags does not. */
STEP poll_flags(void)
{
    volatile int *memory;
    int one = 1;
    MPI_Win window;
    for (int flag = 1; flag < 3; flag++) {
        MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
        memory[flag] = 0;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock_all(0, window);
        MPI_Put(&one, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
        MPI_Win_flush(peer, window);
        MPI_Put(&one, 1, MPI_INT, peer, flag, 1, MPI_INT, window);
        MPI_Win_flush(peer, window);
        for (int found; !memory[flag];)
            MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        printf("%d\n", memory[0]);
        MPI_Win_unlock_all(window);
        MPI_Win_free(&window);
    }
}

static void do_nothing(int number)
{
    (void)number;
}

/* On AArch64 a trap makes an exclusive store fail, and a signal may come before the kernel has
 * stepped over the access. */
STEP count_atomically(void)
{
    enum { ROUNDS = 20, EACH = 100 };
    int *counter;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_SELF, &counter, &window);
    *counter = 0;
    signal(SIGALRM, do_nothing);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + round}, NULL);
        for (int i = 0; i < EACH; i++)
            __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
        MPI_Win_unlock(0, window);
    }
    REQUIRE(*counter == ROUNDS * EACH);
    MPI_Win_free(&window);
}

static void count_trap(int number)
{
    traps += number == SIGTRAP;
}

static void *complete(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

STEP use_the_process(void)
{
    static char text[8] = "text";
    int status;
    sigset_t all, before;
    pthread_t thread;
    MPI_Request request;
    signal(SIGTRAP, count_trap);
    post(text + 5, 1, MPI_CHAR, &request);
    const char *volatile start = text;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (int i = 0; i < 1000000; i++)
        REQUIRE(strlen(start) == 4);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    raise(SIGTRAP);
    REQUIRE(traps == 1);

    if (fork() == 0) {
        MPI_Initialized(&status);
        execlp("true", "true", NULL);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    pthread_create(&thread, NULL, complete, &request);
    pthread_join(thread, NULL);
    sink = start[5];
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    sent = calloc(2 * N, sizeof(double));
    use_neighbours();
    use_gaps();
    use_if_complete();
    use_send_buffers();
    reduce_by_callback();
    poll_flags();
    count_atomically();
    use_the_process();
    MPI_Finalize();
    return 0;
}
