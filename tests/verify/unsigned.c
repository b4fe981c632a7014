/* Unsigned reductions that some released libraries get wrong. Prints the lines where this one does.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { COUNT = 512 };

#define REDUCE(type, datatype, op, first, second, expected)                                        \
    do {                                                                                           \
        type operands[COUNT], results[COUNT];                                                      \
        for (int i = 0; i < COUNT; i++)                                                            \
            operands[i] = rank ? (second) : (first);                                               \
        MPI_Allreduce(operands, results, COUNT, datatype, op, MPI_COMM_WORLD);                     \
        if (rank == 0 && results[0] != (expected))                                                 \
            printf("%d\n", __LINE__);                                                              \
    } while (0)

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    REDUCE(uint8_t, MPI_UNSIGNED_CHAR, MPI_SUM, 250, 7, 1);
    REDUCE(uint16_t, MPI_UNSIGNED_SHORT, MPI_SUM, UINT16_MAX, 3, 2);
    REDUCE(uint32_t, MPI_UINT32_T, MPI_SUM, UINT32_MAX, 3, 2);
    REDUCE(uint32_t, MPI_UINT32_T, MPI_MIN, UINT32_MAX, 5, 5);
    REDUCE(unsigned long, MPI_UNSIGNED_LONG, MPI_MIN, 9, -2UL, 9);
    REDUCE(unsigned, MPI_UNSIGNED, MPI_MAX, 2, UINT32_MAX - 1, UINT32_MAX - 1);
    MPI_Finalize();
    return 0;
}
