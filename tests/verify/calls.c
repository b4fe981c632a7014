/* A correct program for 3 ranks. With the argument "damage" it has the faulty library damage the
 * result of each call on one rank, and prints what --verify must then find. */
#include "case.h"
#include "faults.h"

#include <complex.h>

enum { RANKS = 3, LENGTH = 6, LONG = 100000 };

static int rank;
static int in[LONG], out[LONG];
static const int counts[RANKS] = {1, 2, 3}, places[RANKS] = {0, 1, 3};
static MPI_Request request;
#define WORLD MPI_COMM_WORLD

/* `reporter` is the rank that reports it, and `line` is on the finding's stack. */
static void damage(int victim, void *byte, int reporter, int line, const char *text)
{
    if (!scenario("damage") || rank != victim)
        return;
    fault_arm(byte, 0x40);
    printf("%d %d %s\n", reporter, line, text);
    fflush(stdout);
}

/* The finding is about the call on the next line, or on the one before. */
#define DAMAGE_NEXT(victim, byte, text) damage(victim, byte, victim, __LINE__ + 1, text)
#define WAIT_AND_DAMAGE(victim, byte, text)                                                        \
    (damage(victim, byte, victim, __LINE__ - 1, text), MPI_Wait(&request, MPI_STATUS_IGNORE))

static void messages(MPI_Datatype spaced)
{
    if (rank == 0) {
        MPI_Send(in, LENGTH, MPI_INT, 1, 0, WORLD);
        MPI_Send(in, LONG, MPI_INT, 1, 0, WORLD);
        for (int tag = 1; tag <= 3; tag++) {
            MPI_Isend(in, 1, spaced, 1, tag, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    } else if (rank == 1) {
        DAMAGE_NEXT(1, &out[10], "24 bytes from rank 0");
        MPI_Recv(out, 2, spaced, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(out, LONG, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        WAIT_AND_DAMAGE(1, &out[LONG - 1], "MPI_Irecv delivered other data");
        DAMAGE_NEXT(1, &out[0], "MPI_Recv delivered other data");
        MPI_Recv(out, LONG, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Message message;
        MPI_Mprobe(0, 2, WORLD, &message, MPI_STATUS_IGNORE);
        DAMAGE_NEXT(1, &out[1], "MPI_Mrecv");
        MPI_Mrecv(out, LENGTH, MPI_INT, &message, MPI_STATUS_IGNORE);
        int line = __LINE__ + 1;
        MPI_Recv_init(out, LENGTH, MPI_INT, 0, 3, WORLD, &request);
        MPI_Start(&request);
        damage(1, &out[2], 1, line, "MPI_Recv_init");
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }

    int next = (rank + 1) % RANKS, previous = (rank + RANKS - 1) % RANKS;
    MPI_Request pair[2];
    MPI_Issend(in, LENGTH, MPI_INT, next, 5, WORLD, &pair[0]);
    MPI_Irecv(out, LENGTH, MPI_INT, previous, 5, WORLD, &pair[1]);
    damage(2, &out[0], 2, __LINE__ - 1, "24 bytes from rank 1");
    for (int is_done = 0; !is_done;)
        MPI_Testall(2, pair, &is_done, MPI_STATUSES_IGNORE);
}

static void movements(MPI_Datatype spaced, MPI_Comm inter)
{
    DAMAGE_NEXT(2, &out[2], "from rank 1 to rank 2");
    MPI_Bcast(rank == 1 ? in : out, 1, spaced, 1, WORLD);
    DAMAGE_NEXT(0, &out[2 * LENGTH], "from rank 2 to rank 0");
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : in, 1, spaced, out, LENGTH, MPI_INT, 0, WORLD);
    DAMAGE_NEXT(2, &out[2], "from rank 2 to rank 2");
    MPI_Scatterv(in, counts, places, MPI_INT, out, counts[rank], MPI_INT, 2, WORLD);
    DAMAGE_NEXT(1, &out[0], "from rank 0 to rank 1");
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, LENGTH, MPI_INT, WORLD);
    DAMAGE_NEXT(1, &out[2], "from rank 2 to rank 1");
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 1, MPI_INT, WORLD);
    int mine[RANKS] = {rank + 1, rank + 1, rank + 1}, spread[RANKS] = {0, 10, 20};
    DAMAGE_NEXT(0, &out[10], "from rank 1 to rank 0");
    MPI_Alltoallv(in, counts, places, MPI_INT, out, mine, spread, MPI_INT, WORLD);
    int bytes[RANKS] = {0, 100, 200}, ones[RANKS] = {1, 1, 1};
    MPI_Datatype types[RANKS] = {spaced, spaced, spaced};
    DAMAGE_NEXT(1, &out[52], "from rank 2 to rank 1");
    MPI_Alltoallw(in, ones, bytes, types, out, ones, bytes, types, WORLD);
    MPI_Iallgatherv(in, rank + 1, MPI_INT, out, counts, places, MPI_INT, WORLD, &request);
    WAIT_AND_DAMAGE(0, &out[5], "from rank 2 to rank 0");
    DAMAGE_NEXT(0, &out[1], "from rank 2 to rank 0");
    MPI_Allgather(in, 1, MPI_INT, out, 1, MPI_INT, inter);

    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    DAMAGE_NEXT(0, &out[1], "from rank 1 to rank 0");
    MPI_Neighbor_alltoall(in, 1, MPI_INT, out, 1, MPI_INT, line);
    MPI_Comm_free(&line);

    long double wide[2] = {rank, 0.5L};
    char *exponent = (char *)&wide[1] + (__LDBL_MANT_DIG__ == 64 ? 9 : 15);
    DAMAGE_NEXT(1, exponent, "from rank 0 to rank 1");
    MPI_Bcast(wide, 2, MPI_LONG_DOUBLE, 0, WORLD);
}

static void reductions(MPI_Comm inter)
{
    DAMAGE_NEXT(1, &out[1], "element 1 of 6: delivered 97, expected 33");
    MPI_Reduce(in, out, LENGTH, MPI_INT, MPI_SUM, 1, WORLD);
    DAMAGE_NEXT(2, &out[LONG - 1], "99999 from rank 0, 100009 from rank 1, 100019 from rank 2");
    MPI_Allreduce(in, out, LONG, MPI_INT, MPI_MIN, WORLD);
    DAMAGE_NEXT(0, &out[3], "wrong MPI_BXOR of MPI_INT");
    MPI_Allreduce(MPI_IN_PLACE, out, LONG, MPI_INT, MPI_BXOR, WORLD);
    DAMAGE_NEXT(1, &out[2], "expected 24");
    MPI_Scan(in, out, LENGTH, MPI_INT, MPI_PROD, WORLD);
    DAMAGE_NEXT(2, &out[0], "expected 10");
    MPI_Exscan(in, out, LENGTH, MPI_INT, MPI_MAX, WORLD);
    DAMAGE_NEXT(2, &out[1], "element 4 of 6 (1 in recvbuf)");
    MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, WORLD);
    memcpy(out, in, sizeof out);
    DAMAGE_NEXT(1, &out[0], "element 30000 of 90000");
    MPI_Reduce_scatter_block(MPI_IN_PLACE, out, 30000, MPI_INT, MPI_SUM, WORLD);
    DAMAGE_NEXT(0, &out[4], "4 in inbuf");
    MPI_Reduce_local(in, out, LENGTH, MPI_INT, MPI_SUM);
    MPI_Iallreduce(in, out, LONG, MPI_INT, MPI_SUM, WORLD, &request);
    WAIT_AND_DAMAGE(2, &out[50000], "MPI_Iallreduce gave a wrong MPI_SUM");
    DAMAGE_NEXT(0, &out[0], "inputs: 10 from rank 1, 20 from rank 2");
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, inter);
    DAMAGE_NEXT(1, &out[1], "inputs: 1 from rank 0");
    MPI_Reduce(in, out, 2, MPI_INT, MPI_SUM, (int[]){0, MPI_ROOT, MPI_PROC_NULL}[rank], inter);
}

static void other_types(void)
{
    double real = 0.1 * (rank + 1), sum;
    DAMAGE_NEXT(0, (char *)&sum + 1, "rounding explains");
    MPI_Allreduce(&real, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    double complex factor = real - 2 * I, product;
    DAMAGE_NEXT(0, (char *)&product + 10, " - 2 * I from rank 0");
    MPI_Allreduce(&factor, &product, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD, WORLD);
    struct {
        double value;
        int index;
    } pair = {rank > 0, rank}, best;
    DAMAGE_NEXT(2, &best.index, "delivered {1, 65}, expected {1, 1}");
    MPI_Allreduce(&pair, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    DAMAGE_NEXT(2, &out[0], "wrong MPI_LAND");
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_LAND, WORLD);
}

static void windows(MPI_Datatype spaced)
{
    static int memory[4 * LENGTH];
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (rank < 2)
        MPI_Put(in, LENGTH, MPI_INT, 2, rank, 1, spaced, win);
    DAMAGE_NEXT(2, &memory[3], "at byte 4 of rank 2's window, accessed by rank 1");
    MPI_Win_fence(0, win);
    MPI_Accumulate(in, LENGTH, MPI_INT, 0, rank, LENGTH, MPI_INT, MPI_SUM, win);
    DAMAGE_NEXT(0, &memory[2], "delivered 97, expected 33; inputs: 0 in the window");
    MPI_Win_fence(0, win);
    MPI_Get(out, 1, spaced, 0, 0, LENGTH, MPI_INT, win);
    damage(1, &out[2], 0, __LINE__ + 1, "MPI_Get fetched other data");
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_Group all;
    MPI_Win_get_group(win, &all);
    MPI_Win_post(all, 0, win);
    MPI_Win_start(all, 0, win);
    MPI_Fetch_and_op(&in[1], &out[0], MPI_INT, 1, 0, MPI_MAX, win);
    MPI_Win_complete(win);
    DAMAGE_NEXT(1, &memory[0], "MPI_Fetch_and_op gave a wrong MPI_MAX");
    MPI_Win_wait(win);
    MPI_Group_free(&all);
    MPI_Win_free(&win);
}

/* The library's own memory, and attached memory, are found in other ways than a created window's.
 */
static void put_to_last_rank(MPI_Win win, int *memory, MPI_Aint displacement, int line)
{
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(in, LENGTH, MPI_INT, 2, displacement, LENGTH, MPI_INT, win);
    damage(2, &memory[1], 2, line, "does not hold what MPI_Put wrote");
    MPI_Win_fence(0, win);
}

static void other_flavours(void)
{
    enum { BYTES = 64 };
    int *memory;
    MPI_Win win;
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    memset(memory, 0, BYTES);
    put_to_last_rank(win, memory, 0, __LINE__);
    MPI_Accumulate(in, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win);
    DAMAGE_NEXT(1, &memory[0], "delivered 94, expected 30");
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);

    MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    put_to_last_rank(win, memory, 0, __LINE__);
    MPI_Win_free(&win);

    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, out, BYTES);
    MPI_Get_address(out, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 2, WORLD);
    put_to_last_rank(win, out, address, __LINE__);
    MPI_Win_detach(win, out);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < LONG; i++)
        in[i] = 10 * rank + i;
    MPI_Datatype spaced;
    MPI_Type_vector(LENGTH, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 0, &inter);

    messages(spaced);
    movements(spaced, inter);
    reductions(inter);
    other_types();
    windows(spaced);
    other_flavours();

    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
    MPI_Type_free(&spaced);
    MPI_Finalize();
    return 0;
}
