/* A correct program sees none of our traffic, and gets the same results. */
// ranks: 3
#include "case.h"

enum { LARGE = 100000 };
static int data[2 * LARGE], rank, next, previous;
static const MPI_Comm world = MPI_COMM_WORLD;

static void require_status(const MPI_Status *status, int source, int tag, int expected_count)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    REQUIRE(status->MPI_SOURCE == source && status->MPI_TAG == tag && count == expected_count);
}

static void nothing_to_probe(void)
{
    int is_there;
    MPI_Barrier(world);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &is_there, MPI_STATUS_IGNORE);
    REQUIRE(!is_there);
    MPI_Barrier(world);
}

static void exchanges(void)
{
    MPI_Status status;
    MPI_Datatype every_other;
    MPI_Type_vector(LARGE, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < 2 * LARGE; i++)
        data[i] = rank;
    MPI_Sendrecv_replace(data, 1, every_other, next, 7, MPI_ANY_SOURCE, 7, world, &status);
    require_status(&status, previous, 7, LARGE);
    REQUIRE(data[0] == previous && data[1] == rank && data[2 * LARGE - 2] == previous);
    MPI_Type_free(&every_other);

    MPI_Sendrecv(data, 3, MPI_INT, rank == 2 ? MPI_PROC_NULL : next, 8, data + 8, 5, MPI_INT,
                 rank == 0 ? MPI_PROC_NULL : previous, MPI_ANY_TAG, world, &status);
    if (rank == 0)
        require_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    else
        require_status(&status, previous, 8, 3);
}

static void other_constructors(void)
{
    MPI_Group all, pair;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 2, (int[]){2, 0}, &pair);
    for (int i = 0; i < 2 && rank != 1; i++) {
        MPI_Comm_create_group(world, pair, 0, &comm);
        MPI_Bcast(data, 1, MPI_INT, i, comm);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&pair);
    MPI_Group_free(&all);
    MPI_Cart_create(world, 1, (int[]){2}, (int[]){1}, 0, &comm);
    if (comm != MPI_COMM_NULL) {
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
    MPI_Barrier(world);
    MPI_Comm_idup(world, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

/* In the second round, rank 1 has completed the request and the others have not. */
static void constructors_beside_idup(void)
{
    for (int round = 0; round < 2; round++) {
        MPI_Comm copies[2];
        MPI_Request request;
        MPI_Comm_idup(world, &copies[0], &request);
        if (round == 1 && rank == 1)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (round == 1)
            MPI_Barrier(world);
        MPI_Comm_dup(world, &copies[1]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2; i++) {
            MPI_Barrier(copies[i]);
            MPI_Comm_free(&copies[i]);
        }
    }
}

static int last_words(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, world);
}

int main(int argc, char **argv)
{
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    nothing_to_probe();
    exchanges();
    other_constructors();
    constructors_beside_idup();
    nothing_to_probe();

    /* Rank 0 makes its last collective call from within MPI_Finalize. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        last_words(world, key, NULL, NULL);
    MPI_Comm_free_keyval(&key);
    MPI_Finalize();
    return 0;
}
