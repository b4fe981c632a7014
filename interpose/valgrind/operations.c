/* A user-defined reduction operation works for MPI. So it may use poisoned buffers, and data that
 * came through shared memory, where memcheck did not see it being written. */
#include "interpose/valgrind/valgrind.h"

#include "base/thread_block.h"
#include "state/descriptors.h"
#include "state/objects/type.h"
#include "state/valgrind/definedness.h"
#include "state/valgrind/poison.h"

#include <valgrind/memcheck.h>

enum { ARGUMENT_IN, ARGUMENT_INOUT, ARGUMENT_COUNT, ARGUMENT_TYPE, OPERANDS = 2 };

/* As many as can be wrapped as callbacks. */
static _Atomic(const void *) operation_functions[256];

static _Thread_local struct interval (*opened)[OPERANDS];

void operations_before_call(const struct call *call)
{
    if (!call_is(call, FN_Op_create))
        return;
    const void *function = general_pointer((const struct general *)call, ARG_user_fn);
    for (size_t i = 0; i < LENGTH_OF(operation_functions); i++) {
        const void *known = NULL;
        if (atomic_compare_exchange_strong(&operation_functions[i], &known, function) ||
            known == function)
            return;
    }
}

static bool is_operation(const void *callback)
{
    for (size_t i = 0; i < LENGTH_OF(operation_functions) && operation_functions[i]; i++)
        if (operation_functions[i] == callback)
            return true;
    return false;
}

/* NULL for a type that the library made itself, and for Open MPI's Fortran handles. */
static const struct datatype *model_of(const MPI_Datatype *handle)
{
    struct object *type = object_find_live(OBJECT_DATATYPE, HANDLE_VALUE(*handle));
    return type ? type_object_model((struct type_object *)type) : NULL;
}

bool operands_open(const void *callback, void *const arguments[4])
{
    if (!is_operation(callback))
        return true;
    const struct datatype *type = model_of(arguments[ARGUMENT_TYPE]);
    if (!type)
        return false;
    for (int i = 0; i < OPERANDS; i++) {
        struct region operand = {arguments[i], *(const int *)arguments[ARGUMENT_COUNT], type};
        uintptr_t low, high;
        struct poison_hit hit;
        definedness_mark_written(operand, WALK_EVERYTHING);
        if (region_span(operand, &low, &high) && poison_find(low, high - low, &hit) &&
            THREAD_BLOCK(opened)) {
            VALGRIND_DISABLE_ADDR_ERROR_REPORTING_IN_RANGE(low, high - low);
            (*opened)[i] = (struct interval){low, high};
        }
    }
    return true;
}

void operands_close(void)
{
    for (int i = 0; opened && i < OPERANDS; i++) {
        if ((*opened)[i].high)
            VALGRIND_ENABLE_ADDR_ERROR_REPORTING_IN_RANGE((*opened)[i].low,
                                                          (*opened)[i].high - (*opened)[i].low);
        (*opened)[i].high = 0;
    }
}
