/* Relies on ARMCI's order of one process's calls, where ARMCI-MPI has a known issue. With the
 * argument "bug", the accumulate comes from another rank, and nothing orders it. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

/* As in armci.h, which only scripts/compatibility installs. */
enum { ARMCI_ACC_DBL = 3 };
int ARMCI_Init(void), ARMCI_Finalize(void);
int ARMCI_Malloc(void **bases, long bytes), ARMCI_Free(void *base);
int ARMCI_Put(void *from, void *to, int bytes, int rank);
int ARMCI_Get(void *from, void *to, int bytes, int rank);
int ARMCI_Acc(int type, void *scale, void *from, void *to, int bytes, int rank);
void ARMCI_Barrier(void);

int main(int argc, char **argv)
{
    int rank;
    void *bases[2];
    double value = 2, scale = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ARMCI_Init();
    ARMCI_Malloc(bases, sizeof value);
    if (rank == 0)
        ARMCI_Put(&value, bases[1], sizeof value, 1);
    if (rank == (argc > 1 && strcmp(argv[1], "bug") == 0))
        ARMCI_Acc(ARMCI_ACC_DBL, &scale, &value, bases[1], sizeof value, 1);
    if (rank == 0) {
        ARMCI_Get(bases[1], &value, sizeof value, 1);
        printf("result %g\n", value);
    }
    ARMCI_Barrier();
    ARMCI_Free(bases[rank]);
    ARMCI_Finalize();
    MPI_Finalize();
    return 0;
}
