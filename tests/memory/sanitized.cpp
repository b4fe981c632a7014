/* Gives a sanitizer the fault that its argument names, or none. */
#include "case.h"

#include <thread>

#define NOINLINE __attribute__((noinline))

extern "C" const char *__asan_default_options()
{
    return "exitcode=31";
}

static int counter;

static void share(void *data, int bytes)
{
    MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static NOINLINE void allocate_each_way()
{
    static void *volatile block;
    block = malloc(101);
    block = calloc(1, 102);
    block = realloc(malloc(1), 103);
    block = aligned_alloc(64, 128);
    block = new char[105];
    block = new long;
    block = nullptr;
}

/* Its name is in the stack only if the unwinder gets past the function that allocates. */
static NOINLINE void leak_blocks()
{
    allocate_each_way();
}

static NOINLINE void count()
{
    counter++;
}

static void work()
{
    for (int round = 0; round < 200; round++) {
        int *values = new int[round + 1]();
        MPI_Sendrecv_replace(values, round + 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        delete[] values;
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    std::thread other(work);
    work();
    other.join();
    char *name = strdup("name");
    share(name, 5);
    free(name);
    if (scenario("leak"))
        std::thread(leak_blocks).join();
    if (scenario("objects")) {
        MPI_Comm copy;
        MPI_Win window;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Win_create_dynamic(MPI_INFO_NULL, copy, &window);
        MPI_Win_free(&window);
        MPI_Comm_free(&copy);
    }
    if (scenario("mismatch")) {
        int *volatile values = new int[4];
        free(values);
    }
    if (scenario("race")) {
        std::thread first(count), second(count);
        first.join();
        second.join();
    }
    MPI_Finalize();
    return 0;
}
