// Each rank computes a value that is not finite, in a type of its own.
// ranks: 4
// options: --enable=nan-payload --level=local
// flags: -lm
#include "case.h"

#include <fenv.h>
#include <math.h>
#include <stddef.h>

struct particle {
    int id;
    float mass;
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_bad = !fixed();
    struct particle particles[2] = {{-1, 1}, {-1, is_bad ? __builtin_nansf("") : 1}};
    long double wide[2] = {1e4000L, is_bad ? -INFINITY : 1};
    double complexes[2][2] = {{1, 1}, {1, is_bad ? INFINITY : 1}};
    struct {
        double value;
        int index;
    } pair = {is_bad ? INFINITY : 1, 0};
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct particle, mass)},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &type);
    MPI_Type_commit(&type);
    MPI_Comm self = MPI_COMM_SELF;
    MPI_Request request;

    feclearexcept(FE_INVALID);
    if (rank == 0) {
        MPI_Bcast(particles, 2, type, 0, self); // expect: nan-payload "a NaN" "element 3" warning
    } else if (rank == 1) {
        // expect: nan-payload "-infinity" "element 1"
        MPI_Ibcast(wide, 2, MPI_LONG_DOUBLE, 0, self, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 2) {
        // expect: nan-payload "+infinity" "element 1"
        MPI_Sendrecv_replace(complexes, 2, MPI_C_DOUBLE_COMPLEX, 0, 0, 0, 0, self,
                             MPI_STATUS_IGNORE);
    } else {
        // expect: nan-payload "+infinity" "element 0"
        MPI_Allreduce(MPI_IN_PLACE, &pair, 1, MPI_DOUBLE_INT, MPI_MAXLOC, self);
    }
    REQUIRE(!fetestexcept(FE_INVALID));
    MPI_Type_free(&type);
    MPI_Finalize();
    return 0;
}
