// Part of a mapping changes after MPI has often been given its other parts.
// ranks: 1
#include "case.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 8 };

static void receive(char *address)
{
    MPI_Request request;
    // expect[unmapped]: invalid-buffer
    // expect[protected]: invalid-buffer
    MPI_Irecv(address, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    size_t page = getpagesize();
    char *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PAGES; i++)
        receive(pages + i * page);
    if (scenario("unmapped"))
        munmap(pages + 3 * page, page);
    else
        mprotect(pages + 3 * page, page, PROT_READ);
    receive(pages + 64);
    receive(pages + 5 * page + 64);
    receive(pages + (fixed() ? 2 : 3) * page + 64);
    return MPI_Finalize();
}
