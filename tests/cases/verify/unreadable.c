// Memory that the host may not read, as a device's, is never touched. Only rank 0 has any.
// options: --verify
#include "case.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((MPI_Aint)getpagesize())

static int rank;
static const int one = 1;
static const MPI_Comm world = MPI_COMM_WORLD;

static void set_readable(void *page, int is_readable)
{
    REQUIRE(mprotect(page, PAGE, is_readable || rank ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
}

/* Rank 0 updates the start of rank 1's window, in both kinds of active epoch. */
static void use(MPI_Win win, MPI_Aint displacement)
{
    MPI_Group all, other;
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Accumulate(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Comm_group(world, &all);
    MPI_Group_excl(all, 1, &rank, &other);
    MPI_Win_post(other, 0, win);
    MPI_Win_start(other, 0, win);
    if (rank == 0)
        MPI_Put(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Group_free(&other);
    MPI_Group_free(&all);
}

int main(int argc, char **argv)
{
    MPI_Win win;
    MPI_Aint address;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    set_readable(pages, 0);
    MPI_Win_create(pages, PAGE, 1, MPI_INFO_NULL, world, &win);
    use(win, 0);
    MPI_Win_free(&win);

    MPI_Win_create_dynamic(MPI_INFO_NULL, world, &win);
    MPI_Win_attach(win, pages, PAGE);
    MPI_Get_address(pages, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 1, world);
    use(win, address);
    MPI_Win_detach(win, pages);
    MPI_Win_free(&win);

    /* The window's second page is protected only after it has been in use. */
    set_readable(pages, 1);
    MPI_Win_create(pages, 2 * PAGE, 1, MPI_INFO_NULL, world, &win);
    use(win, 0);
    set_readable(pages + PAGE, 0);
    use(win, 0);
    MPI_Win_free(&win);

    /* The library has no reason to touch these either. */
    int count;
    MPI_Request request;
    MPI_Irecv(pages + PAGE, 1, MPI_INT, !rank, 0, world, &request);
    MPI_Send(pages, 0, MPI_INT, !rank, 0, world);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(pages + PAGE, 4, MPI_INT, 0, MPI_COMM_SELF);
    MPI_Allreduce(MPI_IN_PLACE, pages + PAGE, 4, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, world);
    REQUIRE(count == 2 && (rank == 0 || *(int *)pages == 1));
    return MPI_Finalize();
}
