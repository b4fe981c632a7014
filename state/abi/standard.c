/* In the standard ABI, predefined handles are small numbers and the others are opaque. */
#include "state/abi/abi.h"

#ifdef MPI_ABI_VERSION

#include "base/own_memory.h"

#include <errno.h>

enum { FIRST_OBJECT_VALUE = 4096 };

/* A library's handles are its pointers or its integers, of which Fortran needs 32 bits only. */
static bool is_pointer_or_integer(handle_value value)
{
    return value == (uint32_t)value || (intptr_t)value == (int32_t)value ||
           own_memory_read(&(char){0}, (const void *)value, 1) > 0 || errno != EFAULT;
}

bool abi_handle_is_plausible(enum object_kind kind, handle_value value)
{
    /* The optional predefined datatypes are many, and we may not know them all. */
    bool may_be_predefined = kind == OBJECT_DATATYPE && value > HANDLE_VALUE(MPI_DATATYPE_NULL) &&
                             value < FIRST_OBJECT_VALUE;
    return may_be_predefined || kind == OBJECT_KEYVAL ||
           (value >= FIRST_OBJECT_VALUE && is_pointer_or_integer(value));
}

#endif
