// Order that no MPI call shows makes a race a warning, but only if it could explain the race.
// ranks: 3
// Without calls in its loop, MPICH would never deliver the flag.
// only[polled]: openmpi
// twin[polled,window,mapped,sysv]: none
#include "fixture.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { DATA = 0, FLAG = 8 };

static MPI_Win shared = MPI_WIN_NULL;

/* Ranks 1 and 2 write one cell. Rank 1 then writes to rank 2, which may or may not wait for that. */
static void beside_a_small_put(int is_polled)
{
    MPI_Win_lock_all(0, win);
    while (is_polled && rank == 2 && ((volatile int *)cells)[FLAG] == 0)
        sched_yield();
    if (rank > 0) {
        // expect[unrelated]: rma-race "races with"
        // expect[polled]: rma-race warning "unless a rank polls its window"
        PUT(&one, 0, fixed() ? rank : DATA);
        MPI_Win_flush(0, win);
    }
    if (rank == 1)
        PUT(&one, 2, FLAG);
    MPI_Win_unlock_all(win);
}

static atomic_int *share_a_counter(void)
{
    atomic_int *counter;
    int id = 0, unit;
    if (scenario("sysv")) {
        if (rank == 0)
            id = shmget(IPC_PRIVATE, sizeof *counter, 0600);
        MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
        counter = shmat(id, NULL, 0);
        barrier();
        shmctl(id, IPC_RMID, NULL);
    } else if (scenario("mapped")) {
        int file = open("counter", O_RDWR | O_CREAT, 0600);
        REQUIRE(ftruncate(file, sizeof *counter) == 0);
        counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    } else {
        MPI_Aint size;
        MPI_Win_allocate_shared(sizeof *counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter,
                                &shared);
        MPI_Win_shared_query(shared, 0, &size, &unit, &counter);
    }
    if (rank == 0)
        *counter = 0;
    barrier();
    return counter;
}

/* Rank 0 meanwhile makes progress in the barrier. */
static void take_turns(atomic_int *turn)
{
    MPI_Win_lock_all(0, win);
    barrier();
    if (rank > 0) {
        while (*turn != rank - 1)
            sched_yield();
        // expect[window,mapped,sysv]: rma-race warning "in memory that the ranks share"
        PUT(&one, 0, DATA);
        MPI_Win_flush(0, win);
        ++*turn;
    }
    barrier();
    MPI_Win_unlock_all(win);
}

static void never_complete(void)
{
    MPI_Win_fence(0, win);
    if (rank > 0)
        PUT(&one, 0, fixed() ? rank : DATA); // expect[incomplete]: rma-race "in a fence epoch"
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock_all(0, win);
    if (rank > 0)
        PUT(&one, 0, fixed() ? rank : DATA); // expect[incomplete]: rma-race "under a shared lock"
    barrier();
    MPI_Win_unlock_all(win);
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    if (scenario("unrelated")) {
        MPI_Win_allocate(256, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
        beside_a_small_put(0);
        return finish();
    }
    open_window();
    if (scenario("polled")) {
        beside_a_small_put(1);
        return finish();
    }
    atomic_int *counter = share_a_counter();
    if (scenario("incomplete"))
        never_complete();
    else
        take_turns(counter);
    MPI_Win_free(&win);
    if (shared != MPI_WIN_NULL)
        MPI_Win_free(&shared);
    return finish();
}
