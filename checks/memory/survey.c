#include "checks/memory/survey.h"

#include "base/macros.h"
#include "state/datatype/region.h"
#include "state/lifecycle.h"
#include "state/memory/mappings.h"

#include <sys/mman.h>

/* glibc puts at least a header between two blocks. */
enum { HEADER_BYTES = 8 };

struct surveyor {
    struct call *call;
    struct survey *survey;
    bool is_written;
    bool may_span_objects;
    struct storage storage; /* the last one found */
};

static bool fail(struct surveyor *surveyor, enum fault_kind fault, uintptr_t low, uintptr_t high)
{
    struct survey *survey = surveyor->survey;
    survey->fault = fault;
    survey->storage = surveyor->storage;
    survey->low = low;
    survey->high = high;
    return false;
}

static bool contains(const struct storage *storage, uintptr_t low, uintptr_t high)
{
    return storage->low <= low && high <= storage->high;
}

/* If so, that block becomes the surveyor's storage. */
static bool is_in_block(struct surveyor *surveyor, uintptr_t address)
{
    struct block block;
    if (!heap->find(address, &block) || block.size != block.size_at_least)
        return false;
    storage_find(surveyor->call, address, 0, &surveyor->storage);
    return true;
}

/* For data that starts in no heap block, and has no holes up to `run_end`. */
static bool check_neighbours(struct surveyor *surveyor, uintptr_t low, uintptr_t run_end)
{
    static const int probes[] = {-1, HEADER_BYTES, -HEADER_BYTES};
    for (size_t i = 0; i < LENGTH_OF(probes) && heap->allocator == ALLOCATOR_GLIBC; i++)
        if (is_in_block(surveyor, low + probes[i]))
            return fail(surveyor, probes[i] < 0 ? FAULT_OVERFLOW : FAULT_UNDERFLOW, low, run_end);
    if (surveyor->storage.kind == STORAGE_MAPPING && is_in_block(surveyor, run_end - 1))
        return fail(surveyor, FAULT_UNDERFLOW, low, run_end);
    return true;
}

/* Finds the storage at `low`. False if the survey ends there. */
static bool enter(struct surveyor *surveyor, uintptr_t low, uintptr_t high, uintptr_t run_end)
{
    struct storage *storage = &surveyor->storage;
    struct survey *survey = surveyor->survey;
    if (!contains(storage, low, low + 1) || storage->kind == STORAGE_FRAME ||
        storage->may_hold_blocks)
        storage_find(surveyor->call, low, high - low, storage);
    survey->is_opaque |= storage->kind == STORAGE_OPAQUE;
    if (survey->is_opaque)
        return false;
    bool is_between_blocks =
        storage->kind == STORAGE_FREED ? low != storage->low : storage->may_hold_blocks;
    if (is_between_blocks && !check_neighbours(surveyor, low, run_end))
        return false;
    if (!storage_is_usable(storage))
        return fail(surveyor, FAULT_UNUSABLE, low, high);
    if (surveyor->is_written && !storage->is_writable)
        return fail(surveyor, FAULT_READ_ONLY, low, high);
    survey->is_on_stack |= storage->owner != NULL;
    survey->is_scanned &= storage->may_be_painted || lifecycle.is_under_valgrind;
    return true;
}

/* Data that starts in no known object may go on through any mappings that allow it. */
static bool cross_mappings(struct surveyor *surveyor, uintptr_t low, uintptr_t high)
{
    struct mapping mapping;
    for (uintptr_t at = surveyor->storage.high; at < high; at = mapping.high) {
        enum mapping_answer answer = mappings_find(at, &mapping);
        surveyor->survey->is_opaque |= answer == MAPPING_UNKNOWN || mapping.is_device;
        if (surveyor->survey->is_opaque)
            return false;
        surveyor->storage.high = at;
        if (answer == MAPPING_NONE || !mapping.protection)
            return fail(surveyor, FAULT_OVERFLOW, low, high);
        if (surveyor->is_written && !(mapping.protection & PROT_WRITE))
            return fail(surveyor, FAULT_OVERFLOW, low, high);
    }
    return true;
}

/* A run of a type that is made of addresses may go on into a variable that adjoins its own. */
static bool continues_in_neighbour(struct surveyor *surveyor, uintptr_t high)
{
    struct storage next;
    if (!surveyor->may_span_objects)
        return false;
    storage_find(surveyor->call, surveyor->storage.high, high - surveyor->storage.high, &next);
    return next.kind == STORAGE_FRAME || next.kind == STORAGE_STATIC ||
           (storage_is_object(&next) && next.low == surveyor->storage.high);
}

static bool survey_run(const struct run *run, void *context)
{
    struct surveyor *surveyor = context;
    const struct storage *storage = &surveyor->storage;
    uintptr_t low = (uintptr_t)run->address, high = low + run->bytes;
    for (; enter(surveyor, low, high, high); low = storage->high) {
        if (high <= storage->high)
            return true;
        if (!storage_is_object(storage))
            return cross_mappings(surveyor, low, high);
        if (storage->high <= low || !continues_in_neighbour(surveyor, high))
            return fail(surveyor, FAULT_OVERFLOW, low, high);
    }
    return false;
}

static void survey_runs(struct surveyor *surveyor, const struct buffer *buffer)
{
    for (int index = 0, count = buffer_region_count(buffer); index < count; index++) {
        struct region region = buffer_region(buffer, index);
        if (region.count <= 0)
            continue;
        if (!region_walk(region, WALK_EVERYTHING, survey_run, surveyor))
            return;
        types_compare_with_variables(surveyor->call, region, &surveyor->storage,
                                     &surveyor->survey->conflict);
    }
}

struct span {
    uintptr_t low, high;
    uintptr_t run_end; /* there is no hole before this */
    struct region lowest;
    bool has_addresses;
};

/* False if some region has no addresses at all. */
static bool span_of(const struct buffer *buffer, struct span *span)
{
    *span = (struct span){.low = UINTPTR_MAX};
    for (int index = 0, count = buffer_region_count(buffer); index < count; index++) {
        struct region region = buffer_region(buffer, index);
        uintptr_t low, high;
        if (region.count <= 0 || region.type->size == 0)
            continue;
        if (!region_span(region, &low, &high))
            return false;
        if (low < span->low) {
            span->lowest = region;
            span->low = low;
            span->run_end = region_is_run(region) ? high : low + 1;
        }
        span->high = high > span->high ? high : span->high;
        span->has_addresses |= region.type->has_addresses;
    }
    return true;
}

/* If the first item fits one object, the type describes an array, however it was built. */
static bool may_span_objects(const struct buffer *buffer, const struct span *span,
                             const struct storage *storage)
{
    struct region item = {span->lowest.address, 1, span->lowest.type};
    uintptr_t low, high;
    return buffer->type_handles || !buffer->address ||
           (span->has_addresses &&
            !(region_span(item, &low, &high) && contains(storage, low, high)));
}

/* Displacements may be the distances between arrays that were allocated one for each peer. */
static bool has_block_for_each_peer(const struct buffer *buffer)
{
    for (int index = 0, count = buffer_region_count(buffer); index < count; index++) {
        struct region region = buffer_region(buffer, index);
        struct block block;
        uintptr_t low, high;
        if (region.count > 0 && region_span(region, &low, &high) &&
            !(heap->find(low, &block) && block.start == low))
            return false;
    }
    return buffer->displacements.width;
}

static void survey_once(struct call *call, const struct buffer *buffer, bool is_argument,
                        struct survey *survey)
{
    *survey = (struct survey){.is_scanned = heap->is_painting || lifecycle.is_under_valgrind};
    struct surveyor surveyor = {
        .call = call, .survey = survey, .is_written = buffer->access & ACCESS_WRITE};
    struct span span;
    if (!span_of(buffer, &span)) {
        survey->is_opaque = mappings_have_accelerator();
        surveyor.storage.kind = STORAGE_UNMAPPED;
        if (!survey->is_opaque)
            fail(&surveyor, FAULT_UNUSABLE, (uintptr_t)buffer->address, (uintptr_t)buffer->address);
        return;
    }
    if (!span.high || !enter(&surveyor, span.low, span.high, span.run_end))
        return;
    const struct storage *storage = &surveyor.storage;
    if (contains(storage, span.low, span.high)) {
        survey->has_fresh_pages = storage->has_fresh_pages;
        survey->is_in_one_storage = true;
        survey->storage = *storage;
        if (storage->variable.shape)
            types_compare_with_variables(call, span.lowest, storage, &survey->conflict);
        else if (is_argument && storage->kind != STORAGE_LOCAL && storage->kind != STORAGE_GLOBAL)
            types_compare_with_pointer(call, buffer, span.lowest, storage, &survey->conflict);
        return;
    }
    surveyor.may_span_objects = may_span_objects(buffer, &span, storage);
    if (storage_is_object(storage) && !surveyor.may_span_objects &&
        !has_block_for_each_peer(buffer))
        fail(&surveyor, FAULT_OVERFLOW, span.low, span.high);
    else
        survey_runs(&surveyor, buffer);
}

static void survey_with_types(struct call *call, struct call *described,
                              const struct buffer *buffer, struct survey *survey)
{
    survey_once(call, buffer, call == described, survey);
    if (described)
        types_excuse_pool(described, buffer, &survey->conflict);
    else
        survey->conflict = (struct type_conflict){0};
}

void survey_buffer(struct call *call, struct call *described, const struct buffer *buffer,
                   struct survey *survey)
{
    survey_with_types(call, described, buffer, survey);
    if (survey->fault == FAULT_NONE && !type_conflict_is_error(&survey->conflict))
        return;
    heap->check_imports();
    storage_outdate();
    survey_with_types(call, described, buffer, survey);
}
