/* The type map that each datatype constructor defines. */
#include "state/datatype/builder.h"

/* The indexed and struct constructors. */
static void add_block_list(struct builder *builder, const struct contents *contents, int combiner)
{
    bool has_one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool counts_in_bytes =
        combiner != MPI_COMBINER_INDEXED && combiner != MPI_COMBINER_INDEXED_BLOCK;
    int64_t count = contents->numbers[0];
    const int64_t *lengths = contents->numbers + 1;
    const int64_t *displacements = lengths + (has_one_length ? 1 : count);
    builder->has_addresses |= counts_in_bytes;
    for (int64_t i = 0; i < count; i++) {
        const struct datatype *type = contents->types[combiner == MPI_COMBINER_STRUCT ? i : 0];
        int64_t unit = counts_in_bytes ? 1 : type->extent;
        builder_add(builder, builder_product(builder, displacements[i], unit),
                    lengths[has_one_length ? 0 : i], type->extent, type);
    }
}

/* The indices that an array type takes in one dimension: `length` of them from `start`, and again
 * every `period`, as far as `size`. */
struct slice {
    int64_t size, start, length, period;
};

/* A multidimensional array, built from its fastest dimension outwards. */
struct array {
    struct builder *builder;
    const struct datatype *row; /* the dimensions so far */
    int64_t row_extent;
};

static struct array array_begin(struct builder *builder, const struct datatype *element)
{
    datatype_retain(element);
    return (struct array){builder, element, element->extent};
}

static void array_add_dimension(struct array *array, struct slice slice)
{
    struct builder rows = {.has_failed = slice.period <= 0};
    int64_t unit = array->row_extent, room = slice.size - slice.start;
    if (!rows.has_failed && room > 0) {
        int64_t whole = room < slice.length ? 0 : (room - slice.length) / slice.period + 1;
        int64_t rest_start = builder_sum(&rows, slice.start, whole * slice.period);
        builder_add_blocks(&rows, builder_product(&rows, slice.start, unit), whole,
                           builder_product(&rows, slice.period, unit), slice.length, unit,
                           array->row);
        if (rest_start < slice.size)
            builder_add(&rows, builder_product(&rows, rest_start, unit), slice.size - rest_start,
                        unit, array->row);
    }
    array->row_extent = builder_product(&rows, slice.size, unit);
    datatype_release(array->row);
    array->row = builder_finish(&rows, 0, array->row_extent);
}

static void array_end(struct array *array)
{
    builder_add(array->builder, 0, 1, 0, array->row);
    datatype_release(array->row);
}

static void add_subarray(struct builder *builder, const struct contents *contents)
{
    int64_t dimensions = contents->numbers[0];
    const int64_t *sizes = contents->large_counts ? contents->large_counts : contents->numbers + 1;
    const int64_t *lengths = sizes + dimensions, *starts = lengths + dimensions;
    int64_t order = contents->large_counts ? contents->numbers[1] : starts[dimensions];
    struct array array = array_begin(builder, contents->types[0]);
    for (int64_t i = 0; i < dimensions; i++) {
        int64_t d = order == MPI_ORDER_C ? dimensions - 1 - i : i;
        array_add_dimension(&array, (struct slice){sizes[d], starts[d], lengths[d], sizes[d]});
    }
    array_end(&array);
}

static int64_t distribution_block(int64_t distribution, int64_t argument, int64_t size,
                                  int64_t processes)
{
    if (distribution == MPI_DISTRIBUTE_NONE)
        return size;
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size - 1) / processes + 1;
}

static void add_darray(struct builder *builder, const struct contents *contents)
{
    int64_t rank = contents->numbers[1], dimensions = contents->numbers[2];
    const int64_t *rest = contents->numbers + 3;
    const int64_t *sizes = contents->large_counts ? contents->large_counts : rest;
    const int64_t *distributions = contents->large_counts ? rest : rest + dimensions;
    const int64_t *arguments = distributions + dimensions, *grid = arguments + dimensions;
    int64_t order = grid[dimensions];
    for (int64_t d = 0; d < dimensions; d++)
        builder->has_failed |= grid[d] <= 0;
    struct array array = array_begin(builder, contents->types[0]);
    for (int64_t i = 0; i < dimensions && !builder->has_failed; i++) {
        int64_t d = order == MPI_ORDER_C ? dimensions - 1 - i : i;
        int64_t coordinate = rank; /* The process grid is row-major in either order. */
        for (int64_t later = d + 1; later < dimensions; later++)
            coordinate /= grid[later];
        int64_t block = distribution_block(distributions[d], arguments[d], sizes[d], grid[d]);
        array_add_dimension(
            &array, (struct slice){sizes[d], builder_product(builder, coordinate % grid[d], block),
                                   block, builder_product(builder, grid[d], block)});
    }
    array_end(&array);
}

/* MPI-1 had other combiners for Fortran's calls, with the same contents. */
static int modern_combiner(int combiner)
{
#if defined(MPICH_VERSION) || (defined(OPEN_MPI) && OMPI_ENABLE_MPI1_COMPAT)
    if (combiner == MPI_COMBINER_HVECTOR_INTEGER)
        return MPI_COMBINER_HVECTOR;
    if (combiner == MPI_COMBINER_HINDEXED_INTEGER)
        return MPI_COMBINER_HINDEXED;
    if (combiner == MPI_COMBINER_STRUCT_INTEGER)
        return MPI_COMBINER_STRUCT;
#endif
    return combiner;
}

void combiner_add_parts(struct builder *builder, const struct contents *contents)
{
    const int64_t *numbers = contents->numbers;
    const struct datatype *old = contents->types[0];
    int combiner = modern_combiner(contents->combiner);
    switch (combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        builder_add(builder, 0, 1, 0, old);
        break;
    case MPI_COMBINER_CONTIGUOUS:
        builder_add(builder, 0, numbers[0], old->extent, old);
        break;
    case MPI_COMBINER_VECTOR:
        builder_add_blocks(builder, 0, numbers[0],
                           builder_product(builder, numbers[2], old->extent), numbers[1],
                           old->extent, old);
        break;
    case MPI_COMBINER_HVECTOR:
        builder->has_addresses = true;
        builder_add_blocks(builder, 0, numbers[0], numbers[2], numbers[1], old->extent, old);
        break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        add_block_list(builder, contents, combiner);
        break;
    case MPI_COMBINER_SUBARRAY:
        add_subarray(builder, contents);
        break;
    case MPI_COMBINER_DARRAY:
        add_darray(builder, contents);
        break;
    default:
        builder->has_failed = true;
    }
}
