/* Arrays that the program carves up into other types, and arrays that it only mistakes. */
// ranks: 1
// flags: -O0 | -O2
#include "case.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#define NOINLINE __attribute__((noinline))

struct cell {
    int id;
    double value;
};

static std::max_align_t aligned[256];
static double doubles[512];
static std::aligned_storage<4096, 16>::type storage;
static struct {
    size_t used;
    std::array<uint64_t, 512> words;
} arena;

static NOINLINE void share(void *data, int count, MPI_Datatype type)
{
    // expect: buffer-type "`whole`"
    REQUIRE(MPI_Bcast(data, count, type, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
}

static NOINLINE void carve(void *pool)
{
    float *values = new (pool) float[20]();
    cell *cells = new (values + 20) cell[2]();
    MPI_Request request;
    MPI_Allreduce(MPI_IN_PLACE, values, 20, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(&cells[1].id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    share(values + 1, 8, MPI_FLOAT);
    MPI_Send_init(values, 2, MPI_FLOAT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static NOINLINE void mistakes()
{
    static double whole[100];
    double *part = doubles + 8;
    int *numbers = reinterpret_cast<int *>(doubles + 100);
    MPI_Bcast(doubles, 10, MPI_INT, 0, MPI_COMM_WORLD);          // expect: buffer-type "`doubles`"
    MPI_Bcast((void *)doubles, 9, MPI_FLOAT, 0, MPI_COMM_WORLD); // expect: buffer-type
    MPI_Bcast(part, 8, MPI_LONG, 0, MPI_COMM_WORLD);             // expect: buffer-type
    MPI_Bcast(numbers, 7, MPI_FLOAT, 0, MPI_COMM_WORLD); // expect: buffer-type warning "`numbers`"
    share(whole, 100, MPI_FLOAT);
}

int main(int argc, char **argv)
{
    long local[32] = {};
    MPI_Init(&argc, &argv);
    for (void *pool : std::initializer_list<void *>{aligned, doubles, &storage, &arena.words[3]})
        carve(pool);
    MPI_Bcast(aligned + 1, 4, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Bcast(reinterpret_cast<float *>(local), 4, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Bcast((int *)&doubles[16], 4, MPI_INT, 0, MPI_COMM_WORLD);
    if (!fixed())
        mistakes();
    MPI_Finalize();
    return 0;
}
