// ranks: 1
// compiler: gcc | clang
// flags: -fopenmp
// options: --enable=nonportable
#include "case.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv); // expect: nonportable "MPI_Init promises a single thread"
    int sum = 0;
    // related: the parallel region
#pragma omp parallel for num_threads(fixed() ? 1 : 2) reduction(+ : sum)
    for (int i = 0; i < 10; i++)
        sum += i;
    REQUIRE(sum == 45);
    MPI_Finalize();
    return 0;
}
