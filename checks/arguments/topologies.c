/* The constructors and queries of topologies. The row's flags have checked which kind there is. */
#include "checks/arguments/shared.h"

#include <stdlib.h>
#include <sys/param.h>

/* Of the dimensions that are not 0. Saturates. */
static int64_t product_of(const int *dimensions, int64_t count)
{
    int64_t product = 1;
    for (int64_t index = 0; index < count; index++) {
        if (dimensions[index] > 0 && __builtin_mul_overflow(product, dimensions[index], &product))
            return INT64_MAX;
    }
    return product;
}

void topologies_check_dims(struct general *general)
{
    const int *dimensions = general_pointer(general, ARG_dims);
    int64_t count = general_integer(general, ARG_ndims), product = product_of(dimensions, count);
    struct value nodes = general_value(general, ARG_nnodes);
    bool has_free_dimension = false;
    for (int64_t index = 0; index < count; index++)
        has_free_dimension |= dimensions[index] == 0;
    if (has_free_dimension ? nodes.number % product != 0 : nodes.number != product)
        invalid_value(&general->call, nodes, "%s%" PRId64 ", the product of the given dims",
                      has_free_dimension ? "a multiple of " : "", product);
}

void topologies_check_grid(struct general *general)
{
    struct call *call = &general->call;
    int64_t nodes =
        product_of(general_pointer(general, ARG_dims), general_integer(general, ARG_ndims));
    if (nodes > call->communicator->size)
        call->is_unsound =
            !invalid_use(call, "run with that many ranks, or let MPI_Dims_create choose the grid",
                         "dims make a grid of %" PRId64 " ranks, but the communicator has only %d",
                         nodes, call->communicator->size);
}

/* A Cartesian rank has two neighbours in each dimension. 0 if memory ran out for them. */
static int dimension_count(const struct general *general)
{
    return general->call.communicator->source_count / 2;
}

void topologies_check_sub(struct general *general)
{
    if (!check_array_pointer(general, ARG_remain_dims, dimension_count(general)))
        general->call.is_unsound = true;
}

void topologies_check_shift(struct general *general)
{
    struct value direction = general_value(general, ARG_direction);
    int count = dimension_count(general);
    if (general->call.communicator->sources && direction.number >= count)
        invalid_value(&general->call, direction, "below %d, the number of dimensions", count);
}

/* An array that receives up to `needed` elements, with room for as many as `room_id` says. */
static bool check_output(struct general *general, enum argument id, enum argument room_id,
                         int64_t needed)
{
    int64_t room = general_integer(general, room_id);
    return check_array_pointer(general, id, MIN(room, needed));
}

void topologies_check_grid_query(struct general *general)
{
    int count = dimension_count(general);
    int64_t room = general_integer(general, ARG_maxdims);
    if ((!general_has(general, ARG_dims) ||
         (check_output(general, ARG_dims, ARG_maxdims, count) &&
          check_output(general, ARG_periods, ARG_maxdims, count))) &&
        check_output(general, ARG_coords, ARG_maxdims, count) && room < count)
        nonportable_argument(&general->call,
                             "maxdims is %" PRId64 ", and the grid has %d dimensions", room, count);
}

void topologies_check_coordinates(struct general *general)
{
    enum { ARRAYS = 3, FEW_DIMENSIONS = 8 };
    struct call *call = &general->call;
    int count = dimension_count(general), few[ARRAYS * FEW_DIMENSIONS];
    if (count <= 0 || !check_array_pointer(general, ARG_coords, count))
        return;
    int *sizes = count <= FEW_DIMENSIONS ? few : calloc(count, ARRAYS * sizeof *sizes);
    if (!sizes)
        return;
    int *periods = sizes + count;
    const int *coordinates = general_pointer(general, ARG_coords);
    bool is_good = PMPI_Cart_get(call->communicator->handle, count, sizes, periods,
                                 periods + count) == MPI_SUCCESS;
    for (int index = 0; is_good && index < count; index++) {
        int coordinate = coordinates[index];
        if (!periods[index] && (coordinate < 0 || coordinate >= sizes[index]))
            is_good =
                invalid_value(call, element_value("coords", index, coordinate),
                              "from 0 to %d, as that dimension is not periodic", sizes[index] - 1);
    }
    if (sizes != few)
        free(sizes);
}

static bool check_ranks(struct general *general, enum argument id, int64_t length, int size)
{
    const int *ranks = general_pointer(general, id);
    bool is_good = check_array_pointer(general, id, length);
    for (int64_t index = 0; is_good && index < length; index++) {
        if (ranks[index] == MPI_PROC_NULL)
            nonportable_argument(&general->call,
                                 "%s[%" PRId64
                                 "] is MPI_PROC_NULL, and the standard asks for a rank",
                                 argument_names[id], index);
        else
            is_good =
                CHECK_RANK(&general->call, element_value(argument_names[id], index, ranks[index]),
                           size, OR_NOTHING);
    }
    return is_good;
}

void topologies_check_new_graph(struct general *general)
{
    struct call *call = &general->call;
    struct value nodes = general_value(general, ARG_nnodes);
    const int *ends = general_pointer(general, ARG_index);
    bool is_good = CHECK_RANGE(call, nodes, 0, call->communicator->size);
    for (int node = 1; is_good && node < nodes.number; node++)
        is_good =
            CHECK_RANGE(call, element_value("index", node, ends[node]), ends[node - 1], INT64_MAX);
    call->is_unsound =
        !is_good || (nodes.number > 0 &&
                     !check_ranks(general, ARG_edges, ends[nodes.number - 1], (int)nodes.number));
}

void topologies_check_graph(struct general *general)
{
    int nodes = 0, edges = 0;
    PMPI_Graphdims_get(general->call.communicator->handle, &nodes, &edges);
    if (check_output(general, ARG_index, ARG_maxindex, nodes))
        check_output(general, ARG_edges, ARG_maxedges, edges);
}

void topologies_check_neighbors(struct general *general)
{
    int rank = (int)general_integer(general, ARG_rank), count = 0;
    PMPI_Graph_neighbors_count(general->call.communicator->handle, rank, &count);
    check_output(general, ARG_neighbors, ARG_maxneighbors, count);
}

static bool check_edges(struct general *general, enum argument ranks_id, enum argument weights_id,
                        int64_t count)
{
    struct call *call = &general->call;
    const int *weights = general_pointer(general, weights_id);
    if (!check_ranks(general, ranks_id, count, call->communicator->size))
        return false;
    if (count == 0 || weights == MPI_UNWEIGHTED)
        return true;
    if (weights == MPI_WEIGHTS_EMPTY)
        return invalid_argument(call, "%s is MPI_WEIGHTS_EMPTY, but there are %" PRId64 " edges",
                                argument_names[weights_id], count);
    bool is_good = check_array_pointer(general, weights_id, count);
    for (int64_t index = 0; is_good && index < count; index++)
        is_good =
            CHECK_COUNT(call, element_value(argument_names[weights_id], index, weights[index]));
    return is_good;
}

void topologies_check_new_distributed(struct general *general)
{
    const int *degrees = general_pointer(general, ARG_degrees);
    int64_t edges = 0;
    for (int64_t index = general_integer(general, ARG_n); index-- > 0;)
        edges += degrees[index];
    general->call.is_unsound = !check_edges(general, ARG_destinations, ARG_weights, edges);
}

void topologies_check_new_adjacent(struct general *general)
{
    general->call.is_unsound = !(check_edges(general, ARG_sources, ARG_sourceweights,
                                             general_integer(general, ARG_indegree)) &&
                                 check_edges(general, ARG_destinations, ARG_destweights,
                                             general_integer(general, ARG_outdegree)));
}

void topologies_check_distributed(struct general *general)
{
    const struct communicator *comm = general->call.communicator;
    if (check_output(general, ARG_sources, ARG_maxindegree, comm->source_count))
        check_output(general, ARG_destinations, ARG_maxoutdegree, comm->destination_count);
}
