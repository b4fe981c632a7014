// A fault in the last round of a loop is found, though its target has long been in the cache.
#include "fixture.h"

enum { ROUNDS = 20 };

static int data[2];

static void put_and_flush(bool is_last)
{
    bool is_bad = is_last && !fixed();
    if (is_bad && scenario("unlocked"))
        MPI_Win_unlock_all(win);
    if (is_last && scenario("overlap"))
        GET(&data[fixed()], 1, 9);
    if (is_last && scenario("twice"))
        PUT(&one, 1, fixed());
    // expect[bounds]: rma-bounds
    // expect[unlocked]: rma-epoch "no access epoch"
    // expect[overlap]: buffer-overlap
    // expect[twice]: rma-race
    PUT(data, 1, is_last && scenario("bounds") ? CELLS - fixed() : 2 * rank);
    data[0] += is_bad && scenario("changed");
    // expect[changed]: buffer-in-use
    // expect[unlocked]: rma-epoch "outside an epoch"
    MPI_Win_flush(1, win);
    if (is_bad && scenario("unlocked"))
        MPI_Win_lock_all(0, win);
}

static void under_lock(void)
{
    MPI_Win_lock_all(0, win);
    for (int round = 1; rank == 0 && round <= ROUNDS; round++)
        put_and_flush(round == ROUNDS);
    for (int round = 1; rank == 1 && scenario("others") && round <= ROUNDS; round++) {
        GET(data, 1, round == ROUNDS && !fixed() ? 0 : 5); // expect[others]: rma-race ranks=0,1
        MPI_Win_flush(1, win);
    }
    MPI_Win_unlock_all(win);
}

/* The library may give the second window the handle of the first. */
static void in_a_smaller_window(void)
{
    for (int size = CELLS; size >= CELLS / 2; size /= 2) {
        MPI_Win_free(&win);
        MPI_Win_allocate(size * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                         &win);
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        MPI_Win_fence(0, win);
        for (int round = 1; round <= ROUNDS; round++) {
            if (rank == 0 && (round < ROUNDS || !fixed()))
                PUT(&one, 1, round < ROUNDS ? 0 : CELLS / 2); // expect[smaller]: rma-bounds
            MPI_Win_fence(0, win);
        }
    }
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    open_window();
    if (scenario("smaller"))
        in_a_smaller_window();
    else
        under_lock();
    return finish();
}
