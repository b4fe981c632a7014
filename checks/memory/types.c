#include "checks/memory/validation.h"

#include "checks/memory/evidence.h"
#include "state/datatype/region.h"

#include <string.h>
#include <strings.h>

/* Both the datatype and the variable repeat, so comparing their first elements is enough. */
enum { ELEMENTS_COMPARED = 128, POOL_BYTES_MIN = 512 };

struct comparison {
    struct call *call;
    struct storage storage;
    const struct pointee *pointee;
    uintptr_t base, end; /* of the array of pointees */
    struct type_conflict *conflict;
    unsigned elements_left;
};

static enum mismatch mismatch_of(const struct basic_type *basic, const struct source_type *declared,
                                 intptr_t shift)
{
    if (declared->size == 1 || shift < 0)
        return MISMATCH_PLACE;
    if (declared->size != scalar_size(basic) ||
        scalar_is_real(basic) != (declared->kind == TYPE_REAL))
        return MISMATCH_KIND;
    if (shift)
        return MISMATCH_PLACE;
    return (basic->format == FORMAT_SIGNED && declared->signedness == SIGN_UNSIGNED) ||
                   (basic->format == FORMAT_UNSIGNED && declared->signedness == SIGN_SIGNED)
               ? MISMATCH_SIGN
               : MISMATCH_NONE;
}

static void compare_scalar(struct comparison *comparison, const struct basic_type *basic,
                           uintptr_t address, const struct source_type *target, size_t offset)
{
    size_t start;
    const struct source_type *declared = type_scalar_at(target, offset, &start);
    if (!declared)
        declared = type_scalar_at(target, offset + scalar_size(basic) - 1, &start);
    intptr_t shift = (intptr_t)(offset - start);
    enum mismatch mismatch = declared ? mismatch_of(basic, declared, shift) : MISMATCH_NONE;
    if (mismatch > comparison->conflict->mismatch)
        *comparison->conflict = (struct type_conflict){
            mismatch, address, basic, declared, shift, comparison->pointee, comparison->storage,
            false};
}

/* Returns the address up to which the same holds for the following scalars. */
static uintptr_t compare_at(struct comparison *comparison, const struct basic_type *basic,
                            uintptr_t address)
{
    struct storage *storage = &comparison->storage;
    if (comparison->pointee) {
        const struct source_type *target = comparison->pointee->type;
        if (address < comparison->base || address >= comparison->end)
            return UINTPTR_MAX;
        compare_scalar(comparison, basic, address, target,
                       (address - comparison->base) % target->size);
        return type_is_uniform(target) ? UINTPTR_MAX : 0;
    }
    if (address < storage->low || address >= storage->high || storage->kind == STORAGE_FRAME)
        storage_find(comparison->call, address, 0, storage);
    compare_scalar(comparison, basic, address, storage->variable.type, address - storage->low);
    return type_is_uniform(storage->variable.type) ? storage->high : 0;
}

static bool compare_run(const struct run *run, void *context)
{
    struct comparison *comparison = context;
    size_t size = scalar_size(run->basic);
    uintptr_t address = (uintptr_t)run->address, end = address + run->bytes;
    while (comparison->elements_left-- > 0 && comparison->conflict->mismatch != MISMATCH_KIND) {
        if (size == 1 || run->basic->format == FORMAT_OPAQUE ||
            compare_at(comparison, run->basic, address) >= end || (address += size) >= end)
            return true;
    }
    return false;
}

void types_compare_with_variables(struct call *call, struct region region,
                                  const struct storage *storage, struct type_conflict *conflict)
{
    struct comparison comparison = {call, *storage, .conflict = conflict,
                                    .elements_left = ELEMENTS_COMPARED};
    region_walk_basics(region, WALK_EVERYTHING, compare_run, &comparison);
}

void types_compare_with_pointer(struct call *call, const struct buffer *buffer,
                                struct region region, const struct storage *storage,
                                struct type_conflict *conflict)
{
    const struct datatype *type = region.type;
    if ((type->basic && type->basic->size == 1) || buffer->is_in_place || buffer->type_handles)
        return;
    const struct pointee *pointee = pointee_of(call, buffer);
    const struct source_type *target = pointee->type;
    if (!target || !pointee_is_proven(pointee) ||
        (pointee->only_for_datatype &&
         (!type->name || strcasecmp(type->name, pointee->only_for_datatype) != 0)))
        return;
    /* With a mixed datatype, a pointer to a scalar only marks where a record starts. */
    if (type_is_uniform(target) && !type->basic)
        return;
    /* Anything may follow a struct that is smaller than one item: it is a header. */
    bool is_array = type_is_uniform(target) ||
                    type->true_lower_bound + type->true_extent <= (int64_t)target->size;
    uintptr_t base = (uintptr_t)buffer->address;
    struct comparison comparison = {
        call,     *storage,         pointee, base, is_array ? UINTPTR_MAX : base + target->size,
        conflict, ELEMENTS_COMPARED};
    region_walk_basics(region, WALK_EVERYTHING, compare_run, &comparison);
}

/* As in "(float *)pool" or "reinterpret_cast<float *>(pool)". A cast to void * or char * is only
 * for the compiler, or for arithmetic. */
static bool is_cast_to_other_type(const char *expression)
{
    const char *end = strstr(expression, "*)") ?: strstr(expression, "*>");
    if (!end)
        return false;
    size_t length = end - expression;
    return !memmem(expression, length, "void", 4) && !memmem(expression, length, "char", 4);
}

/* A count that is the array's length shows that its own elements are meant. */
static bool is_sized_like_pool(const struct source_type *array, const struct buffer *buffer,
                               const struct type_conflict *conflict)
{
    struct region region = buffer_region(buffer, 0);
    size_t scalars = (size_t)(region.count * region.type->size) / scalar_size(conflict->basic);
    return array->size >= POOL_BYTES_MIN && scalars != array->size / conflict->declared->size;
}

static bool are_alike(const struct source_type *a, const struct source_type *b)
{
    return a && a->kind == b->kind && a->size == b->size && a->signedness == b->signedness;
}

/* Whether the argument points to something else than the variable holds at that place. */
static bool is_retyped(const struct pointee *pointee, const struct buffer *buffer,
                       const struct type_conflict *conflict)
{
    size_t start;
    uintptr_t declared_at = conflict->address - conflict->shift;
    uintptr_t base = (uintptr_t)buffer->address;
    if (type_is_uniform(pointee->type)) {
        const struct source_type *at_base =
            type_scalar_at(conflict->storage.variable.type, base - conflict->storage.low, &start);
        return at_base && !are_alike(type_scalar_at(pointee->type, 0, &start), at_base);
    }
    size_t offset = declared_at > base ? (declared_at - base) % pointee->type->size : 0;
    return !are_alike(type_scalar_at(pointee->type, offset, &start), conflict->declared);
}

void types_excuse_pool(struct call *described, const struct buffer *buffer,
                       struct type_conflict *conflict)
{
    if (!conflict->mismatch || conflict->pointee)
        return;
    struct storage storage = conflict->storage;
    const struct source_type *array =
        type_array_at(storage.variable.type, conflict->address - storage.low);
    if (!array)
        return;
    const struct pointee *pointee = pointee_of(described, buffer);
    bool is_pool_sized = is_sized_like_pool(array, buffer, conflict);
    conflict->may_be_pool = is_pool_sized && !pointee_is_proven(pointee);
    if (pointee->type && !buffer->is_in_place && !buffer->type_handles) {
        if (!is_retyped(pointee, buffer, conflict))
            return;
        /* The pointer's type then stands for the memory's, as it does on the heap. */
        *conflict = (struct type_conflict){0};
        types_compare_with_pointer(described, buffer, buffer_region(buffer, 0), &storage, conflict);
    } else if ((pointee->expression && is_cast_to_other_type(pointee->expression)) ||
               (is_pool_sized && pointee->statement &&
                !statement_names(pointee->statement, storage.variable.name))) {
        *conflict = (struct type_conflict){0};
    }
}
