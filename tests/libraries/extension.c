/* Frees a group, and uses the same value again: rightly, if an extension of newer_library.c has
 * handed it out once more. */
#include "case.h"
#include "newer_library.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Group first, second;
    MPI_Comm_group(MPI_COMM_WORLD, &first);
    MPI_Group copy = second = first;
    MPI_Group_free(&first);
#ifdef IMPORTS
    MPIX_World_group(&second);
#endif
    if (scenario("dlsym"))
        ((int (*)(MPI_Group *))dlsym(RTLD_DEFAULT, "MPIX_World_group"))(&second);
    REQUIRE(second == copy);
    MPI_Group_size(second, &(int){0});
    MPI_Finalize();
    return 0;
}
