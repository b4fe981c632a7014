// The two ends of an edge must agree on it.
// ranks: 3
#include "case.h"

static int rank;

/* A ring, with two edges from each rank to the next. */
static void adjacent(int indegree, int second_weight)
{
    MPI_Comm ring;
    int from = (rank + 2) % 3, to = (rank + 1) % 3;
    // expect[edge]: collective-mismatch "from rank 1 to rank 2" "rank 2 gives 1 edge of weight 4"
    // expect[weight]: collective-mismatch "on the graph" "rank 2 gives 2 edges of weight 4 and 6"
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, indegree, (int[]){from, from},
                                   (int[]){4, second_weight}, 2, (int[]){to, to}, (int[]){5, 4},
                                   MPI_INFO_NULL, 0, &ring);
    MPI_Comm_free(&ring);
}

static MPI_Comm whole(const int *ends, const int *edges)
{
    MPI_Comm graph;
    // expect[whole]: collective-mismatch "from rank 2 to rank 0" "rank 0 gives no edge"
    MPI_Graph_create(MPI_COMM_WORLD, 3, ends, edges, 0, &graph);
    return graph;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_odd_one = rank == 2 && !fixed();
    adjacent(is_odd_one && scenario("edge") ? 1 : 2, is_odd_one && scenario("weight") ? 6 : 5);

    const int path[] = {1, 0, 2, 1, 0};
    MPI_Comm graph = whole((int[]){1, 3, is_odd_one && scenario("whole") ? 5 : 4}, path);
    MPI_Comm_free(&graph);

    /* A graph may be asymmetric, as long as no collective uses it. */
    graph = whole((int[]){1, 3, 5}, path);
    int heard[2];
    if (scenario("asymmetric") && !fixed())
        // expect[asymmetric]: collective-mismatch "no such edge in the graph"
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, graph);
    MPI_Comm_free(&graph);
    MPI_Finalize();
    return 0;
}
