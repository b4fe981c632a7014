/* The functions to which thread levels apply. */
#pragma once

#include "state/abi/library.h"
#include "state/function.h"

static inline bool level_never_applies(const struct function *function)
{
    return function->flags & FUNCTION_ANY_THREAD ||
           (function->flags & FUNCTION_ANY_TIME_WITH_SESSIONS && loaded_library.has_sessions);
}

/* MPI_Wtime and its like touch nothing that another call does. */
static inline bool level_restricts(const struct function *function)
{
    return !level_never_applies(function) && !(function->flags & FUNCTION_NO_ERROR_CODE);
}
