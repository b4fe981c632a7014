// ranks: 1
#include "case.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    void *memory;
    MPI_Alloc_mem(64, MPI_INFO_NULL, &memory); // related[free]: allocated here
    if (scenario("free") && !fixed())
        free(memory); // expect[free]: allocator-mismatch "came from MPI_Alloc_mem" "MPI_Free_mem"
    else
        MPI_Free_mem(memory);

    MPI_Win window;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    if (scenario("free") && !fixed())
        free(memory); // expect[free]: allocator-mismatch "MPI_Win_free"
    MPI_Win_free(&window);

    memory = malloc(64); // related[free_mem]: allocated here
    if (scenario("free_mem") && !fixed())
        MPI_Free_mem(memory); // expect[free_mem]: allocator-mismatch "came from malloc"
    else
        free(memory);

    MPI_Alloc_mem(64, MPI_INFO_NULL, &memory);
    MPI_Free_mem(memory); // related[twice]: freed here
    if (scenario("twice") && !fixed())
        MPI_Free_mem(memory); // expect[twice]: allocator-mismatch "released before"

    MPI_Alloc_mem(64, MPI_INFO_NULL, &memory);
    if (scenario("inside") && !fixed())
        MPI_Free_mem((char *)memory + 8); // expect[inside]: allocator-mismatch "did not return"
    if (!scenario("free") || fixed())
        MPI_Free_mem(memory);
    MPI_Finalize();
    if (scenario("free") && !fixed())
        free(memory); // expect[free]: allocator-mismatch "came from MPI_Alloc_mem"
    return 0;
}
