// Races that begin after many windows have lain idle, and locked, through many calls.
#include "fixture.h"

enum { WINDOWS = 24, USED = 17, IDLE_CALLS = 300 };

/* MPICH 4.0 on UCX puts data in the wrong place if a window starts at less than this alignment. */
static _Alignas(16) int memory[WINDOWS][CELLS];
static MPI_Win windows[WINDOWS];

static void create(int number, int *base)
{
    MPI_Win_create(base, sizeof memory[0], sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &windows[number]);
    MPI_Win_lock_all(0, windows[number]);
}

static void destroy(int number)
{
    MPI_Win_unlock_all(windows[number]);
    MPI_Win_free(&windows[number]);
}

static void put_and_flush(int cell)
{
    static const int data[8];
    MPI_Put(data, 8, MPI_INT, 1, cell, 8, MPI_INT, win); // related: conflicting access here
    MPI_Win_flush(1, win);
}

/* The messages before the last all carry one clock. */
static void after_messages(void)
{
    for (int i = 0; i < IDLE_CALLS; i++)
        rank == 0 ? tell(1) : hear(0);
    if (rank == 0) {
        put_and_flush(0);
        if (fixed())
            tell(1);
    } else {
        if (fixed())
            hear(0);
        int seen;
        GET(&seen, 1, 0); // expect[messages]: rma-race
        MPI_Win_flush(1, win);
    }
}

/* The buffer lies in a window that took over the memory of a freed one. */
static void in_a_buffer(void)
{
    destroy(USED);
    create(USED, memory[USED]);
    win = windows[USED];
    barrier();
    if (rank == 0)
        put_and_flush(5);
    if (fixed())
        barrier();
    if (rank == 1) {
        // expect[buffer]: rma-race "the buffer of MPI_Put"
        MPI_Put(&memory[USED][5], 1, MPI_INT, 0, 0, 1, MPI_INT, windows[0]);
        MPI_Win_flush(0, windows[0]);
    }
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    for (int number = 0; number < WINDOWS; number++)
        create(number, memory[number]);
    win = windows[USED];
    for (int i = 0; i < IDLE_CALLS; i++)
        barrier();
    scenario("messages") ? after_messages() : in_a_buffer();
    for (int number = 0; number < WINDOWS; number++)
        destroy(number);
    win = MPI_WIN_NULL;
    return finish();
}
