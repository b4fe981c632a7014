/* Checks single values, and says what is wrong. Each check returns whether its argument is good, so
 * that a chain of them stops at a call's first bad argument. */
#pragma once

#include "checks/memory/pointers.h"
#include "checks/memory/unwritten_values.h"
#include "checks/report.h"
#include "state/descriptors.h"
#include "state/lifecycle.h"

#include <inttypes.h>

enum { PORTABLE_TAG_UPPER_BOUND = 32767 };

/* An integer argument, or an element of one. */
struct value {
    const char *name; /* if NULL, that of the parameter behind `field` */
    const void *field;
    int64_t index;
    int64_t number;
};

#define FIELD_VALUE(member) ((struct value){NULL, &(member), NO_INDEX, (member)})

static inline struct value element_value(const char *name, int64_t index, int64_t number)
{
    return (struct value){name, NULL, index, number};
}

static inline struct value general_value(const struct general *general, enum argument id)
{
    return element_value(argument_names[id], NO_INDEX, general_integer(general, id));
}

static inline struct value general_element(const struct general *general, enum argument id,
                                           int64_t index)
{
    return element_value(argument_names[id], index,
                         integers_at(general_integers(general, id), index));
}

/* These report an invalid-argument, and return false. */
COLD bool invalid_argument(struct call *call, const char *format, ...) PRINTF_LIKE(2);
COLD bool invalid_use(struct call *call, const char *help, const char *format, ...) PRINTF_LIKE(3);
/* "NAME is NUMBER, but must be ..." */
COLD bool invalid_value(struct call *call, struct value value, const char *must_be, ...)
    PRINTF_LIKE(3);
COLD bool invalid_range(struct call *call, struct value value, int64_t low, int64_t high);
COLD bool invalid_null(struct call *call, const char *name);

/* The constants that a rank may be, besides a number. */
enum rank_constants { OR_NOTHING = 0, OR_PROC_NULL = 1, OR_ANY_SOURCE = 2, OR_ROOT = 4 };
COLD bool invalid_rank(struct call *call, struct value value, int size, unsigned constants);
/* Returns true for a tag that is only not portable. */
COLD bool check_large_tag(struct call *call, struct value value, bool may_be_any);

/* For what some libraries accept and others refuse: nonportable now, and invalid-argument if this
 * library then fails the call. */
COLD void nonportable_argument(struct call *call, const char *format, ...) PRINTF_LIKE(2);

/* Macros, so that a good argument costs a comparison and no struct value is built for it. */
#define CHECK_RANGE(call, value, low, high)                                                        \
    (LIKELY((value).number >= (low) && (value).number <= (high)) ||                                \
     invalid_range(call, value, low, high))
#define CHECK_COUNT(call, value) CHECK_RANGE(call, value, 0, INT64_MAX)
#define CHECK_RANK(call, value, size, constants)                                                   \
    (LIKELY(rank_is_allowed((value).number, size, constants)) ||                                   \
     invalid_rank(call, value, size, constants))
#define CHECK_TAG(call, value, may_be_any)                                                         \
    (LIKELY(tag_is_surely_good((value).number, may_be_any)) ||                                     \
     check_large_tag(call, value, may_be_any))
/* A pointer in the call's descriptor. */
#define CHECK_POINTER(call, member)                                                                \
    (LIKELY(member) || invalid_null(call, call_parameter_name(call, &(member))))

static inline bool rank_is_allowed(int64_t rank, int size, unsigned constants)
{
    return (uint64_t)rank < (uint64_t)size || (constants & OR_PROC_NULL && rank == MPI_PROC_NULL) ||
           (constants & OR_ANY_SOURCE && rank == MPI_ANY_SOURCE) ||
           (constants & OR_ROOT && rank == MPI_ROOT);
}

static inline bool tag_is_surely_good(int64_t tag, bool may_be_any)
{
    return (uint64_t)tag <= PORTABLE_TAG_UPPER_BOUND || (may_be_any && tag == MPI_ANY_TAG) ||
           (tag > 0 && tag <= lifecycle.tag_upper_bound && !rule_enabled(RULE_NONPORTABLE) &&
            (tag < HUGE_TAG || PEEK(program_uses_huge_tags)));
}

static inline bool check_request_pointer(struct call *call)
{
    return call_is_blocking(call) || CHECK_POINTER(call, call->request_handle);
}

/* Where MPI_STATUS_IGNORE is not the null pointer, the null pointer is no status. */
static inline bool check_status_pointer(struct call *call, MPI_Status *const *status)
{
    const MPI_Status *ignored = MPI_STATUS_IGNORE;
    if (!ignored || LIKELY(*status))
        return true;
    const char *name = call_parameter_name(call, status);
    return !name || invalid_use(call, "pass MPI_STATUS_IGNORE, or the address of a status",
                                "%s is a null pointer, which is not MPI_STATUS_IGNORE", name);
}

/* A buffer of one block, in a call that has no use for MPI_IN_PLACE. */
static inline bool check_plain_buffer(struct call *call, struct buffer *buffer)
{
    return buffer->access == ACCESS_NONE ||
           (CHECK_COUNT(call, FIELD_VALUE(buffer->count)) &&
            (LIKELY(buffer->address != MPI_IN_PLACE) || buffer->count == 0 ||
             invalid_use(call, "pass a real buffer; only collectives work in place",
                         "%s is MPI_IN_PLACE, which this call does not take",
                         call_buffer_name(call, buffer))));
}

/* An array of a general call, through which `length` elements are read or written. */
static inline bool check_array_pointer(struct general *general, enum argument id, int64_t length)
{
    if (length > 0 && !general_pointer(general, id))
        return invalid_null(&general->call, argument_names[id]);
    return pointers_check_array(&general->call, general_argument(general, id), length);
}
