/* One rank dies of a signal in the program's own code, while the other waits
 * for it. */
// flags: -pthread
// needs[divide]: x86-64
// twin[divide,assertion,jump,bus,recursion,array,thread,heap,finalized]: none
#include "case.h"

#include <assert.h>
#include <pthread.h>
#include <sys/mman.h>

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero;

// NOLINTBEGIN(misc-no-recursion, clang-analyzer-*)
static int descend(int depth)
{
    volatile char padding[200] = {0};
    return depth < 0 ? 0 : descend(depth + 1) + padding[0];
}

static void *overflow_thread(void *unused)
{
    // expect[thread]: crash "stack overflow" "not the main thread" "made no MPI call"
    descend(0);
    return unused;
}

static void use_large_array(void)
{
    volatile char array[1 << 30];
    array[zero] = 1;
}

static void crash(void)
{
    if (scenario("null")) {
        // expect[null]: crash "(SIGSEGV) in the program's code" ranks=1
        *nowhere = 1;
    } else if (scenario("divide")) {
        zero = 7 / zero; // expect[divide]: crash "SIGFPE" "integer division by zero"
    } else if (scenario("assertion")) {
        assert(zero > 0); // expect[assertion]: crash "failed assertion" "zero > 0"
    } else if (scenario("jump")) {
        no_function(); // expect[jump]: crash "a jump to address 0x0"
    } else if (scenario("bus")) {
        char *page = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0);
        *page = 1; // expect[bus]: crash "SIGBUS" "a write to" "file is too short"
    } else if (scenario("recursion")) {
        // expect[recursion]: crash "stack overflow" "ulimit -s" "are left out"
        descend(0);
    } else if (scenario("array")) {
        use_large_array(); // expect[array]: crash "stack overflow"
    } else if (scenario("thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, overflow_thread, NULL);
        pthread_join(thread, NULL);
    } else if (scenario("heap")) {
        /* glibc notices this with the heap locked. */
        size_t *volatile block = malloc(8000);
        block[-1] += 1 << 30;
        free(block); // expect[heap]: crash "SIGABRT" "corruption"
    }
}
// NOLINTEND(misc-no-recursion, clang-analyzer-*)

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); // related[null]: last MPI calls
    if (rank == 1 && !fixed())
        crash();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0 && scenario("finalized"))
        abort(); // expect[finalized]: crash "abort (SIGABRT) in the program's code"
    return 0;
}
