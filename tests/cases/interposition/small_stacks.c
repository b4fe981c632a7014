/* MPI is called on stacks of 64 KiB, with the program's own data right below them. */
// scenarios: coroutine thread array threads-array
// flags: -O0 -pthread | -O2 -pthread
#include "case.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, BELOW_BYTES = 512 << 10, FILLER = 0x5a };

static long tally[4];
/* MPICH itself needs more than 64 KiB to make these, as it does for a reduction. */
static MPI_Comm comm;
static MPI_Win window;

static void *task(void *unused)
{
    int rank, local[4] = {0};
    int *cells = calloc(4, sizeof *cells);
    MPI_Request request;
    MPI_Comm_rank(comm, &rank);
    MPI_Irecv(local, 4, MPI_INT, 1 - rank, 0, comm, &request);
    MPI_Send(cells, 4, MPI_INT, 1 - rank, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(tally, 4, MPI_LONG, 0, comm);
    MPI_Win_fence(0, window);
    MPI_Put(local, 4, MPI_INT, 1 - rank, 0, 4, MPI_INT, window);
    MPI_Win_fence(0, window);
    bool is_wrong = !fixed() && (scenario("coroutine") || scenario("thread"));
    // expect[coroutine,thread]: buffer-overflow
    MPI_Bcast(tally, is_wrong ? 5 : 4, MPI_LONG, 0, MPI_COMM_SELF);
    free(cells);
    return unused;
}

static void run_on(char *area)
{
    memset(area, FILLER, BELOW_BYTES);
    if (scenario("thread")) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, area + BELOW_BYTES, STACK_BYTES);
        REQUIRE(pthread_create(&thread, &attributes, task, NULL) == 0);
        pthread_join(thread, NULL);
    } else {
        ucontext_t back, context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = area + BELOW_BYTES, .ss_size = STACK_BYTES};
        context.uc_link = &back;
        makecontext(&context, (void (*)(void))task, 1, NULL);
        swapcontext(&back, &context);
    }
    for (int i = 0; i < BELOW_BYTES; i++)
        REQUIRE(area[i] == FILLER);
}

static void *run_on_array(void *unused)
{
    _Alignas(64) char array[BELOW_BYTES + STACK_BYTES];
    run_on(array);
    return unused;
}

int main(int argc, char **argv)
{
    int provided, *exposed;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Win_allocate(4 * sizeof *exposed, 1, MPI_INFO_NULL, comm, &exposed, &window);
    if (scenario("array")) {
        run_on_array(NULL);
    } else if (scenario("threads-array")) {
        pthread_create(&thread, NULL, run_on_array, NULL);
        pthread_join(thread, NULL);
    } else {
        run_on(mmap(NULL, BELOW_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    }
    MPI_Win_free(&window);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
