/* A plugin whose rank 0 sends four cells to rank 1, from a block that holds CELLS. With
 * -DBY_HANDLE it takes MPI_Send from the library's own handle, as Julia and ctypes do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

#ifndef CELLS
#define CELLS 4
#endif

int main(void)
{
    int rank, was_started;
    MPI_Initialized(&was_started);
    if (!was_started)
        MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef BY_HANDLE
    __typeof__(MPI_Send) *send = dlsym(dlopen(BY_HANDLE, RTLD_LAZY | RTLD_NOLOAD), "MPI_Send");
#else
#define send MPI_Send
#endif
    int *cells = calloc(CELLS, sizeof *cells), received[4];
    if (rank == 0)
        send(cells, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
    free(cells);
    if (!was_started) {
        if (rank == 1)
            MPI_Recv(received, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Finalize();
    }
    return 0;
}
