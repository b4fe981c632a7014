// The buffers of gets are still followed when so many are under way that they share entries.
// options: --level=local
#include "fixture.h"

#include <stdlib.h>

enum { GETS = 17500, LONG_GET = 12, ROOM = 16, FOLDED = 16500, CONTINUED = 17400 };

static int *slot(int *buffer, int number)
{
    return buffer + ROOM * (scenario("irregular") ? number ^ (number >> 3 & 7) : number);
}

static void misuse(int *buffer)
{
    if (scenario("changed") || scenario("long") || scenario("irregular"))
        slot(buffer, FOLDED)[1] = 7;
    if (scenario("continued"))
        slot(buffer, CONTINUED)[0] = 7;
    if (scenario("overlap"))
        GET(slot(buffer, CONTINUED) + 1, 1, 0); // expect[overlap]: buffer-overlap
}

static void get_many(void)
{
    int *buffer = calloc(GETS + 8, ROOM * sizeof *buffer);
    int *later = calloc(GETS, ROOM * sizeof *later), count = scenario("long") ? LONG_GET : 2;
    MPI_Win_lock_all(0, win);
    for (int number = 0; number < GETS; number++) {
        int *into = scenario("freed") && number >= FOLDED ? later : buffer;
        // related[changed,long,irregular,continued,overlap]: pending operation started here
        MPI_Get(slot(into, number), count, MPI_INT, 1, 0, count, MPI_INT, win);
    }
    /* The gaps are the program's. */
    slot(buffer, FOLDED)[count] = 7;
    GET(slot(buffer, CONTINUED) + count, 1, 0);
    if (fixed())
        MPI_Win_flush_local(1, win);
    misuse(buffer);
    if (scenario("freed"))
        free(later); // expect[freed]: freed-in-use
    // expect[changed,irregular,continued]: buffer-in-use "2 x MPI_INT" count=1
    // expect[long]: buffer-in-use "12 x MPI_INT" count=1
    MPI_Win_unlock_all(win);
    if (!scenario("freed"))
        free(later);
    free(buffer);
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    open_window();
    for (int cell = 0; cell < CELLS; cell++)
        cells[cell] = 1;
    barrier();
    if (rank == 0)
        get_many();
    return finish();
}
