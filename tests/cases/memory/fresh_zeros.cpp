/* A program that counts on the kernel's zeros gets them, and is found out only if it sends them. */
// ranks: 1
// flags: -O0 -pthread
// env: LD_PRELOAD= | LD_PRELOAD=libjemalloc.so.2 | LD_PRELOAD=libtcmalloc_minimal.so.4
// scenarios: zeros
#include "case.h"

#include <algorithm>
#include <thread>

const size_t MIB = 1 << 20;

static void require_zeros(const void *block, size_t from, size_t to)
{
    const char *bytes = static_cast<const char *>(block);
    REQUIRE(std::all_of(bytes + from, bytes + to, [](char byte) { return byte == 0; }));
}

static void heap_zeros()
{
    const size_t size = 3 * MIB + 40;
    require_zeros(malloc(size), 0, size);
    require_zeros(new double[size / 8], 0, size);
    require_zeros(aligned_alloc(64, 4 * MIB), 0, 4 * MIB);
}

/* Once the memory that was free has been used up, blocks come from the growing end of the heap. */
static void growing_heap_zeros()
{
    for (int i = 0; i < 1000; i++) {
        void *block = malloc(10000);
        if (i >= 990)
            require_zeros(block, sizeof block, 10000); // tcmalloc links its free blocks
    }
}

static void stack_zeros()
{
    char array[480 << 10];
    require_zeros(array, 0, 100 << 10);
}

static void send_stack_array()
{
    double array[100000];
    if (fixed())
        std::fill(array, array + 100000, 0);
    // expect[sent]: uninit-payload "`array`"
    MPI_Allreduce(MPI_IN_PLACE, array, 2000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (scenario("zeros")) {
        stack_zeros();
        heap_zeros();
        growing_heap_zeros();
        std::thread(growing_heap_zeros).join();
        void *from_mpi;
        MPI_Alloc_mem(5 * MIB, MPI_INFO_NULL, &from_mpi);
        require_zeros(from_mpi, 0, 5 * MIB);
        require_zeros(realloc(memset(malloc(MIB), 1, MIB), 9 * MIB), MIB, 9 * MIB);
        MPI_Free_mem(from_mpi);
    }
    if (scenario("sent")) {
        double *values = new double[MIB];
        if (fixed())
            std::fill(values, values + MIB, 0);
        // expect[sent]: uninit-payload error "never written" "element 0 of"
        MPI_Bcast(values, MIB, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        delete[] values;
        send_stack_array();
    }
    MPI_Finalize();
    return 0;
}
