/* Trades blocks between malloc and the allocator's own functions. */
#include "case.h"

#ifdef JEMALLOC
void *mallocx(size_t size, int flags);
void sdallocx(void *block, size_t size, int flags);
#define OWN_MALLOC(size) mallocx(size, 0)
#define OWN_FREE(block, size) sdallocx(block, size, 0)
#else
void *tc_malloc(size_t size);
void tc_free(void *block);
#define OWN_MALLOC(size) tc_malloc(size)
#define OWN_FREE(block, size) tc_free(block)
#endif

static void receive(void *block, int bytes)
{
    MPI_Recv(block, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 2; round++) {
        void *volatile block = malloc(3000);
        if (round)
            OWN_FREE(block, 3000);
        else
            free(block);
        block = OWN_MALLOC(3050);
        MPI_Request request;
        MPI_Isend("", 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        receive(block, 3050);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(block);
    }
    MPI_Finalize();
    return 0;
}
