/* Paint that reaches MPI is zeroed: in every round, in the payload alone, and not if read-only. */
// ranks: 2
// stderr: results are right
#include "case.h"

#include <stdint.h>
#include <sys/mman.h>

enum { LARGEST_PAGE = 64 << 10 };

static void *allocate(size_t size)
{
    void *block = aligned_alloc(64, size);
    return fixed() ? memset(block, 0, size) : block;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 3; round++) {
        double *values = allocate(64), sums[3];
        values[1] = 5;
        // expect: uninit-payload count=6
        MPI_Allreduce(values, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        REQUIRE(sums[0] == 0 && sums[1] == 10 && sums[2] == 0);
        REQUIRE(fixed() || values[3] != values[3]);
        free(values);
    }

    int *flags = allocate(64), any[2];
    flags[0] = 1;
    MPI_Allreduce(flags, any, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD); // expect: uninit-payload
    REQUIRE(any[0] == 1 && any[1] == 0);

    static int room[2 * LARGEST_PAGE / sizeof(int)];
    int *page = room + -(uintptr_t)room % LARGEST_PAGE / sizeof(int);
    memcpy(page, flags + 2, sizeof any);
    mprotect(page, sizeof any, PROT_READ);
    MPI_Allreduce(page, any, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD); // expect: uninit-payload
    free(flags);
    MPI_Finalize();
    fprintf(stderr, "results are right\n");
    return 0;
}
