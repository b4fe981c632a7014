// When the buffers of fetches take too much memory to follow, the report says so.
// ranks: 1
// stderr: took more than 16 MB to follow
#include "fixture.h"

enum { FETCHES = 120000 };

int main(int argc, char **argv)
{
    static int operands[FETCHES], results[FETCHES];
    start(&argc, &argv);
    open_window();
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < FETCHES; i++)
        MPI_Fetch_and_op(&operands[i], &results[i], MPI_INT, 0, 0, MPI_SUM, win);
    MPI_Win_unlock_all(win);
    return finish();
}
