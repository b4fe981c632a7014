/* In the standard ABI, predefined handles are small numbers and the others are opaque. */
#include "state/abi/abi.h"

#ifdef MPI_ABI_VERSION

enum { FIRST_OBJECT_VALUE = 4096 };

bool abi_handle_is_plausible(enum object_kind kind, handle_value value)
{
    /* The optional predefined datatypes are many, and we may not know them all. */
    bool may_be_predefined = kind == OBJECT_DATATYPE && value > HANDLE_VALUE(MPI_DATATYPE_NULL);
    return may_be_predefined || kind == OBJECT_KEYVAL || value >= FIRST_OBJECT_VALUE;
}

#endif
