#include "state/datatype/predefined.h"

#include "base/macros.h"
#include "base/names.h"
#include "state/datatype/builder.h"
#include "state/datatype/predefined_rows.h"
#include "state/datatype/signature_hash.h"

#include <sys/param.h>

enum {
    BASIC_COUNT = LENGTH_OF(basic_rows),
    PREDEFINED_COUNT = BASIC_COUNT + LENGTH_OF(composite_rows),
};
_Static_assert((int)PREDEFINED_COUNT <= (int)PREDEFINED_LIMIT,
               "predefined types need more numbers");

static struct datatype models[PREDEFINED_COUNT];
static struct datatype_part pair_parts[LENGTH_OF(composite_rows)][2];

/* The numbers of the types that have a handle in this library. */
static uint8_t named[PREDEFINED_COUNT];
static unsigned named_count;

static MPI_Datatype handle_of_number(unsigned number)
{
    return number < BASIC_COUNT ? basic_rows[number].handle
                                : composite_rows[number - BASIC_COUNT].handle;
}

static bool is_from_another_language(const struct basic_type *basic)
{
    return basic->is_fortran || text_starts_with(basic->name, "MPI_CXX_");
}

/* The standard lets a library match a Fortran or C++ type with the identical C type, and all do. */
static unsigned id_in_signatures(const struct basic_type *basic)
{
    bool is_known = basic->format != FORMAT_OPAQUE || basic->group == GROUP_CHARACTER;
    enum type_group group = basic->group == GROUP_FORTRAN_INTEGER ? GROUP_C_INTEGER : basic->group;
    for (unsigned id = 0; id < basic->id && is_known && is_from_another_language(basic); id++) {
        const struct basic_type *other = &basic_rows[id].basic;
        if (!is_from_another_language(other) && other->group == group &&
            other->format == basic->format && other->size == basic->size)
            return id;
    }
    return basic->id;
}

static void model_basic(struct datatype *model, struct basic_type *basic)
{
    basic->id = (uint8_t)model->serial;
    model->size = model->extent = model->true_extent = basic->size;
    model->is_dense = model->is_run = model->is_ordered = true;
    model->is_untyped = basic->group == GROUP_PACKED || basic->group == GROUP_UNKNOWN;
    model->has_wide_reals = (basic->group == GROUP_FLOATING_POINT && basic->size == 16) ||
                            (basic->group == GROUP_COMPLEX && basic->size == 32);
    model->name = basic->name;
    model->element_count = 1;
    model->basic = basic;
    model->group = basic->group;
    model->signature_hash =
        model->is_untyped ? SIGNATURE_HASH_ANY : signature_hash_of_id(id_in_signatures(basic));
}

static void model_composite(struct datatype *model, const struct composite_row *row,
                            struct datatype_part parts[2])
{
    const struct datatype *value = predefined_of_handle(row->value);
    const struct datatype *index = predefined_of_handle(row->index);
    bool is_pair = value && index;
    if (is_pair) {
        /* In a C struct of the two, each half is padded to the size of the larger. */
        int64_t half = MAX(value->size, index->size);
        parts[0] = (struct datatype_part){0, 1, value->size, 0, value};
        parts[1] = (struct datatype_part){half, 1, index->size, 0, index};
        model->extent = 2 * half;
    }
    datatype_measure(model, parts, is_pair ? 2 : 0);
    model->name = row->name;
    model->group = is_pair ? GROUP_PAIR : GROUP_MARKER;
}

__attribute__((constructor)) static void model_predefined_types(void)
{
    for (unsigned number = 0; number < PREDEFINED_COUNT; number++) {
        struct datatype *model = &models[number];
        model->serial = number;
        if (number < BASIC_COUNT)
            model_basic(model, &basic_rows[number].basic);
        else
            model_composite(model, &composite_rows[number - BASIC_COUNT],
                            pair_parts[number - BASIC_COUNT]);
        model->predefined = model;
        MPI_Datatype handle = handle_of_number(number);
        if (handle && handle != MPI_DATATYPE_NULL && !predefined_of_handle(handle))
            named[named_count++] = (uint8_t)number;
    }
}

const struct datatype *predefined_of_number(unsigned number)
{
    return number < PREDEFINED_COUNT ? &models[number] : NULL;
}

const struct datatype *predefined_of_handle(MPI_Datatype handle)
{
    for (unsigned i = 0; i < named_count; i++)
        if (handle_of_number(named[i]) == handle)
            return &models[named[i]];
    return NULL;
}

const struct datatype *predefined_of_kind(enum type_group group, int64_t size)
{
    for (unsigned id = 0; id < BASIC_COUNT; id++)
        if (models[id].group == group && models[id].size == size &&
            text_starts_with(models[id].name, "f90_"))
            return &models[id];
    return NULL;
}

const struct datatype *predefined_unknown_byte(void)
{
    return &models[UNKNOWN_ROW];
}

bool datatype_predefined(unsigned index, MPI_Datatype *handle, const char **name)
{
    if (index >= named_count)
        return false;
    *handle = handle_of_number(named[index]);
    *name = models[named[index]].name;
    return true;
}

const struct datatype *datatype_of_basic(const struct basic_type *basic)
{
    return &models[basic->id];
}

const struct datatype *datatype_byte(void)
{
    return &models[BYTE_ROW];
}
