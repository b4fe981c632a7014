/* Three ranks that use every kind of operation. The words in $CHANGES make a run differ. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, STEPS = 8 };

static int rank;
static MPI_Comm reversed;

static bool changes(const char *word)
{
    return strstr(getenv("CHANGES") ?: "", word);
}

static void soil(void *memory, size_t size)
{
    memset(memory, changes("noise") ? 0x5a : 0x11, size);
}

/* A barrier that the record does not hold. */
static void meet(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}

static void exchange_padding(void)
{
    int next = (rank + 1) % RANKS, previous = (rank + RANKS - 1) % RANKS;
    long double wide[2], wide_in[4];
    struct {
        double value;
        int index;
    } pair, best;
    double grid[6], column[RANKS * 3];
    soil(wide, sizeof wide), soil(wide_in, sizeof wide_in), soil(&pair, sizeof pair);
    soil(&best, sizeof best), soil(grid, sizeof grid), soil(column, sizeof column);
    for (int i = 0; i < 2; i++)
        memcpy(&wide[i], &(long double){rank + 0.5L}, 10);
    MPI_Sendrecv(wide, 2, MPI_LONG_DOUBLE, next, 1, wide_in, 4, MPI_LONG_DOUBLE, previous, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    pair.value = pair.index = rank;
    MPI_Allreduce(&pair, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, reversed);

    MPI_Datatype strided;
    MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    grid[0] = grid[2] = grid[4] = rank;
    MPI_Request request;
    MPI_Ibcast(grid, 1, strided, 1, reversed, &request);
    MPI_Type_free(&strided);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    column[3 * rank] = rank;
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, column, (int[]){1, 1, 1}, (int[]){0, 3, 6},
                   MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Exscan(&grid[0], &grid[1], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    struct message {
        char kind, name[3];
        void *owner;
        short length;
    } message, copies[RANKS];
    soil(&message, sizeof message);
    message.kind = message.length = rank;
    memcpy(message.name, changes("member") && rank == 1 ? "no" : "ok", sizeof "ok");
    MPI_Allgather(&message, sizeof message, MPI_BYTE, copies, sizeof message, MPI_BYTE, // bytes
                  MPI_COMM_WORLD);

    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    soil(column, sizeof column);
    MPI_Neighbor_allgather(grid, 1, MPI_DOUBLE, column, 1, MPI_DOUBLE, line);
    MPI_Comm_free(&line);
}

/* Rank 0 gets a value from each other rank. `is_reversed` makes rank 2's come first. */
static double collect(bool by_wildcard, bool is_reversed, double value)
{
    double parts[RANKS], digits = 0;
    MPI_Request requests[2];
    for (int i = 0; rank == 0 && !by_wildcard && i < 2; i++)
        MPI_Irecv(&parts[i], 1, MPI_DOUBLE, i + 1, 3, MPI_COMM_WORLD, &requests[i]);
    for (int turn = 0, i = 0; turn < 2; turn++) {
        if (rank == (is_reversed ? 2 - turn : 1 + turn))
            MPI_Send(&value, 1, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD); // part
        if (rank == 0 && by_wildcard)
            MPI_Recv(parts, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, // wildcard
                     MPI_STATUS_IGNORE);
        else if (rank == 0)
            MPI_Waitany(2, requests, &i, MPI_STATUS_IGNORE); // any-wait
        digits = rank == 0 ? 10 * digits + parts[i] : 0;
        meet();
    }
    return digits;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    *(double *)inout += *(double *)in + changes("library");
}

static void use_window_and_file(void)
{
    double *cells, value = rank, fetched;
    MPI_Win window;
    MPI_Win_allocate(2 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                     &window);
    cells[1] = rank == 1 && changes("window");
    MPI_Win_fence(0, window);
    MPI_Put(&value, 1, MPI_DOUBLE, (rank + 1) % RANKS, 0, 1, MPI_DOUBLE, window);
    MPI_Get(&fetched, 1, MPI_DOUBLE, (rank + 1) % RANKS, 1, 1, MPI_DOUBLE, window); // get
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "field",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 8 * rank, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 8 * rank, &fetched, 1, MPI_DOUBLE);
    MPI_File_read_at_all_end(file, &fetched, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    double out, in, sum;
    MPI_Request ring[2];
    MPI_Send_init(&out, 1, MPI_DOUBLE, (rank + 1) % RANKS, 2, MPI_COMM_WORLD, &ring[0]);
    MPI_Recv_init(&in, 1, MPI_DOUBLE, (rank + 2) % RANKS, 2, MPI_COMM_WORLD, &ring[1]);
    exchange_padding();
    for (int step = 0; step < STEPS; step++) {
        double digits = collect(false, changes("noise") || (step == 2 && changes("turn")), rank);
        bool is_wrong = changes("data") && ((rank == 2 && step == 5) || (rank == 0 && step > 5));
        out = step + is_wrong + (changes("turn") && digits == 21);
        MPI_Startall(2, ring); // ring
        for (int is_done = 0; !is_done;)
            MPI_Testall(2, ring, &is_done, MPI_STATUSES_IGNORE);
        if (rank == 1 && step == 4 && changes("killed"))
            raise(SIGKILL);
        MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, // total
                      step == 3 && changes("calls") ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
    }
    for (int step = 0; step < 3; step++) {
        sum = collect(true, step == 2 && changes("wildcard"), rank);
        MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    MPI_Reduce(&out, &sum, 1, MPI_DOUBLE, op, 1, MPI_COMM_WORLD); // reduction
    use_window_and_file();
    MPI_Request_free(&ring[0]), MPI_Request_free(&ring[1]);
    MPI_Op_free(&op);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
