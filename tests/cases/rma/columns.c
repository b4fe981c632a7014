// One conflict among many accesses whose spans all overlap.
#include "fixture.h"

enum { ROWS = 6, COLUMNS = 400, TWICE = 301 };

int main(int argc, char **argv)
{
    static const int data[ROWS];
    start(&argc, &argv);
    MPI_Win_allocate(ROWS * COLUMNS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &cells, &win);
    MPI_Datatype column;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_INT, &column);
    MPI_Type_commit(&column);
    for (int step = 0; step < 3; step++) {
        MPI_Win_fence(0, win);
        for (int number = rank; number < COLUMNS; number += 2)
            // related: conflicting access here
            MPI_Put(data, ROWS, MPI_INT, 0, number, 1, column, win);
    }
    if (fixed())
        MPI_Win_fence(0, win);
    int seen[ROWS];
    if (rank == 1 && scenario("own"))
        // expect[own]: rma-race "both touch byte 1204 " ranks=1 count=1
        MPI_Get(seen, ROWS, MPI_INT, 0, TWICE, 1, column, win);
    if (rank == 0 && scenario("cell"))
        // expect[cell]: rma-race "both touch byte 6004 " ranks=0,1 count=1
        GET(seen, 0, 3 * COLUMNS + TWICE);
    MPI_Win_fence(0, win);
    MPI_Type_free(&column);
    return finish();
}
