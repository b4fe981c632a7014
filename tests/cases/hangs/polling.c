/* Loops that poll for what never comes, and loops that only look like them. */
// options: --stall-timeout=1 --halt-on-stall
// options[probe]: --stall-timeout=1 --halt-on-stall --level=local
// scenarios: busy
// twin[test,probe,several,window]: none
#include "case.h"

#include <time.h>
#include <unistd.h>

enum { TRICKLE = 8 };
static const MPI_Comm world = MPI_COMM_WORLD;
static int rank, in[TRICKLE], out, is_done;
static MPI_Request requests[TRICKLE];

static void compute(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

/* Rank 0 tests all the time, each time for longer than the time-out, and rank 1 keeps it going. */
static void busy(void)
{
    for (int i = 0; i < TRICKLE && rank == 0; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, 1, i, world, &requests[i]);
    for (int i = 0; i < TRICKLE && rank == 1; i++) {
        usleep(280000);
        MPI_Send(&out, 1, MPI_INT, 0, i, world);
    }
    for (; rank == 0 && !is_done; usleep(500))
        MPI_Testall(TRICKLE, requests, &is_done, MPI_STATUSES_IGNORE);

    MPI_Irecv(in, 1, MPI_INT, 1 - rank, 0, world, requests);
    for (double end = MPI_Wtime() + 2.2; MPI_Wtime() < end;) {
        MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
        if (rank == 0)
            compute(0.001);
        else
            usleep(200000);
    }
    MPI_Send(&out, 1, MPI_INT, 1 - rank, 0, world);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void wrong_tag(void)
{
    MPI_Irecv(in, 1, MPI_INT, 1 - rank, 20, world, requests); // related[test]: receive that nearly
    MPI_Send(&out, 1, MPI_INT, 1 - rank, 20 + rank, world);   // related[test]: send that nearly
    while (!is_done && MPI_Wtime() >= 0)
        // expect[test]: stall error "tag 20, but rank 1 has sent one with tag 21" ranks=0,1
        MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
}

static void several(void)
{
    requests[0] = MPI_REQUEST_NULL;
    MPI_Ibarrier(world, &requests[1]);
    for (;; usleep(2000))
        for (int i = 0; i < 2; i++)
            // expect[several]: stall error "rank 1 is outside MPI" "for rank 1 to call MPI_Ibarrier"
            MPI_Request_get_status(requests[i], &is_done, MPI_STATUS_IGNORE);
}

static void window(void)
{
    MPI_Win win;
    MPI_Group all, other;
    int *memory;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, world, &memory, &win);
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 1, (int[]){1}, &other);
    if (rank == 0)
        MPI_Win_post(other, 0, win);
    while (rank == 0 && !is_done)
        // expect[window]: stall error "to call MPI_Win_complete" "has gone on to MPI_Barrier"
        MPI_Win_test(win, &is_done);
    MPI_Barrier(world);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (scenario("busy"))
        busy();
    if (scenario("test"))
        wrong_tag();
    if (scenario("several") && rank == 0)
        several();
    if (scenario("window"))
        window();
    while (scenario("probe") && rank == 0 && !is_done)
        // expect[probe]: stall error "polls with MPI_Iprobe for rank 1 to send a message with tag 5"
        MPI_Iprobe(1, 5, world, &is_done, MPI_STATUS_IGNORE);
    if (scenario("several") || scenario("probe"))
        pause();
    MPI_Finalize();
    return 0;
}
