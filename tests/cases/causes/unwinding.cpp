// One rank throws, and its guard object calls MPI_Finalize while the other waits for it.
#include "case.h"

#include <stdexcept>

struct Environment {
    Environment(int *argc, char ***argv)
    {
        MPI_Init(argc, argv);
    }
    ~Environment()
    {
        MPI_Finalize();
    }
};

int main(int argc, char **argv)
{
    try {
        Environment environment(&argc, &argv);
        int rank;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank == 1 || fixed())
            throw std::runtime_error("no input");
        // expect: collective-mismatch "rank 1 called MPI_Finalize while a C++ exception unwinds"
        MPI_Barrier(MPI_COMM_WORLD);
    } catch (const std::exception &) {
    }
    return 0;
}
