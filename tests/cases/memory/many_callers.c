/* Eight callers reach one call at one frame address. When all their stacks are remembered, one of
 * them goes wrong, and the finding must name that one and its variable. */
// ranks: 1
// flags: -O0 | -O2 -fno-optimize-sibling-calls
#include "case.h"

#define NOINLINE __attribute__((noinline))

static NOINLINE void share(int *data, int count)
{
    REQUIRE(MPI_Bcast(data, count, MPI_INT, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
}

static NOINLINE void pass_on(int *data, int count)
{
    share(data, count);
}

static NOINLINE void step(int last_count)
{
    int wide[8] = {0};
    int narrow[4] = {0};
    pass_on(wide, 8);
    pass_on(wide, 7);
    pass_on(wide, 6);
    pass_on(narrow, 4);
    pass_on(wide, 5);
    pass_on(narrow, 3);
    pass_on(narrow, last_count); // expect: buffer-overflow "`narrow`" count=1
    pass_on(wide, 4);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round <= 1000; round++)
        step(round == 1000 && !fixed() ? 5 : 4);
    MPI_Finalize();
    return 0;
}
