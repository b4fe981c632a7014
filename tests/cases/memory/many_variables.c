// The call sites of one scope share its variables, but each has its own statement.
// ranks: 1
// flags: -O0 | -O2
#include "case.h"

#define TEN(each, n)                                                                               \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)        \
        each(n##8) each(n##9)
#define FIFTY(each) TEN(each, 1) TEN(each, 2) TEN(each, 3) TEN(each, 4) TEN(each, 5)
#define DECLARE(n) int array_##n[n] = {0};
#define SEND(n) MPI_Bcast(array_##n, n, MPI_INT, 0, MPI_COMM_SELF);

int main(int argc, char **argv)
{
    FIFTY(DECLARE)
    MPI_Init(&argc, &argv);
    FIFTY(SEND)
    // expect: buffer-overflow "array_37"
    MPI_Bcast(array_37, 38 - fixed(), MPI_INT, 0, MPI_COMM_SELF);
    return MPI_Finalize();
}
