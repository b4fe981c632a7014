/* Reads a datatype's structure from the library. The bounds of each subtype are the library's own,
 * since they depend on its padding and on its reading of MPI_LB and MPI_UB. */
#include "state/abi/library.h"
#include "state/datatype/builder.h"
#include "state/datatype/envelope.h"
#include "state/datatype/predefined.h"
#include "state/datatype/type_table.h"

/* Walks recurse as deep as a type is nested, and the thread's stack may be small. */
enum { NESTING_LIMIT = 512 };

/* The int forms fail on a type that a large-count constructor has made. */
bool envelope_read(MPI_Datatype handle, struct type_envelope *envelope)
{
    if (loaded_library.has_large_counts)
        return PMPI_Type_get_envelope_c(handle, &envelope->integers, &envelope->addresses,
                                        &envelope->large_counts, &envelope->types,
                                        &envelope->combiner) == MPI_SUCCESS;
    int integers, addresses, types, combiner;
    if (PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &combiner) != MPI_SUCCESS)
        return false;
    *envelope = (struct type_envelope){combiner, integers, addresses, 0, types};
    return true;
}

bool combiner_is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX ||
           combiner == MPI_COMBINER_VALUE_INDEX;
}

static enum type_group group_of_kind(int combiner)
{
    return combiner == MPI_COMBINER_F90_INTEGER   ? GROUP_FORTRAN_INTEGER
           : combiner == MPI_COMBINER_F90_REAL    ? GROUP_FLOATING_POINT
           : combiner == MPI_COMBINER_F90_COMPLEX ? GROUP_COMPLEX
                                                  : GROUP_UNKNOWN;
}

/* MPI_Type_get_contents gives new references to derived types. */
static void free_if_derived(MPI_Datatype handle)
{
    struct type_envelope envelope;
    if (envelope_read(handle, &envelope) && !combiner_is_predefined(envelope.combiner))
        PMPI_Type_free(&handle);
}

static const struct datatype *describe(struct type_table *seen, MPI_Datatype handle, int depth);

/* Takes over the handle. `seen` keeps it, so that its value stands for one type throughout, and
 * owns the result. */
static const struct datatype *describe_subtype(struct type_table *seen, MPI_Datatype handle,
                                               int depth)
{
    const struct type_entry *entry = type_table_find(seen, (uintptr_t)handle);
    bool is_kept = false;
    if (!entry) {
        entry = type_table_add(seen, (uintptr_t)handle, describe(seen, handle, depth), 0);
        is_kept = entry != NULL;
    }
    if (!is_kept)
        free_if_derived(handle);
    return entry ? entry->type : NULL;
}

/* Fills the arrays of struct contents' `numbers`, and of the subtypes' handles. */
static bool read_contents(MPI_Datatype handle, const struct type_envelope *sizes, int64_t *numbers,
                          MPI_Datatype *handles)
{
    _Static_assert(sizeof(MPI_Aint) == sizeof *numbers && sizeof(MPI_Count) == sizeof *numbers, "");
    int *integers = calloc((size_t)sizes->integers + 1, sizeof *integers);
    MPI_Aint *addresses = (MPI_Aint *)numbers + sizes->integers;
    MPI_Count *large_counts = (MPI_Count *)addresses + sizes->addresses;
    int result = MPI_ERR_NO_MEM;
    if (integers && loaded_library.has_large_counts)
        result =
            PMPI_Type_get_contents_c(handle, sizes->integers, sizes->addresses, sizes->large_counts,
                                     sizes->types, integers, addresses, large_counts, handles);
    else if (integers)
        result = PMPI_Type_get_contents(handle, (int)sizes->integers, (int)sizes->addresses,
                                        (int)sizes->types, integers, addresses, handles);
    for (MPI_Count i = 0; integers && i < sizes->integers; i++)
        numbers[i] = integers[i];
    free(integers);
    return result == MPI_SUCCESS;
}

static void add_contents(struct builder *builder, struct type_table *seen, MPI_Datatype handle,
                         const struct type_envelope *envelope, int depth)
{
    size_t small_count = (size_t)(envelope->integers + envelope->addresses);
    int64_t *numbers = calloc(small_count + (size_t)envelope->large_counts + 1, sizeof *numbers);
    MPI_Datatype *handles = calloc((size_t)envelope->types + 1, sizeof(MPI_Datatype));
    const struct datatype **types = calloc((size_t)envelope->types + 1, sizeof(void *));
    bool is_read = numbers && handles && types && envelope->types > 0 &&
                   read_contents(handle, envelope, numbers, handles);
    builder->has_failed = !is_read;
    for (MPI_Count i = 0; is_read && i < envelope->types; i++) {
        types[i] = describe_subtype(seen, handles[i], depth + 1);
        builder->has_failed |= !types[i];
        builder->has_addresses |= types[i] && types[i]->has_addresses;
    }
    const int64_t *large_counts = is_read && envelope->large_counts ? numbers + small_count : NULL;
    if (!builder->has_failed)
        combiner_add_parts(builder,
                           &(struct contents){envelope->combiner, numbers, large_counts, types});
    free(numbers);
    free(handles);
    free((void *)types);
}

static const struct datatype *describe(struct type_table *seen, MPI_Datatype handle, int depth)
{
    struct type_envelope envelope;
    MPI_Count size, lower_bound, extent;
    if (depth > NESTING_LIMIT || !envelope_read(handle, &envelope) ||
        PMPI_Type_size_x(handle, &size) != MPI_SUCCESS ||
        PMPI_Type_get_extent_x(handle, &lower_bound, &extent) != MPI_SUCCESS)
        return NULL;

    struct builder builder = {0};
    if (combiner_is_predefined(envelope.combiner)) {
        enum type_group group = group_of_kind(envelope.combiner);
        const struct datatype *known =
            group == GROUP_UNKNOWN ? predefined_of_handle(handle) : predefined_of_kind(group, size);
        if (known && known->size == size && known->extent == extent)
            return known;
        builder.has_failed = size != extent;
        builder_add(&builder, 0, size, 1, predefined_unknown_byte());
    } else if (size != 0) {
        add_contents(&builder, seen, handle, &envelope, depth);
    }
    const struct datatype *type = builder_finish(&builder, lower_bound, extent);
    if (type && type->size == size)
        return type;
    datatype_release(type);
    return NULL;
}

const struct datatype *datatype_describe(MPI_Datatype handle)
{
    struct type_table seen = {0};
    const struct datatype *type = describe(&seen, handle, 0);
    for (const struct type_entry *entry = seen.entries; entry; entry = entry->hh.next)
        free_if_derived((MPI_Datatype)entry->key);
    type_table_clear(&seen);
    return type;
}
