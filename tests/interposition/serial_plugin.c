/* A solver's serial build, which brings stubs of MPI under the real names. */
#include <stdio.h>

int MPI_Comm_rank(int comm, int *rank)
{
    *rank = 77;
    return 0;
}

int main(void)
{
    int rank;
    MPI_Comm_rank(0, &rank);
    printf("serial rank %d\n", rank);
    return 0;
}
