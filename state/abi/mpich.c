/* In the MPICH family a handle is an int made of bit fields: storage, kind and index. */
#include "state/abi/abi.h"

#ifdef MPICH_VERSION

enum {
    KIND_SHIFT = 26,
    KIND_MASK = 0xf,
    INDEX_MASK = (1 << KIND_SHIFT) - 1,
    /* An object that we have not seen is one of a few; the library would crash on a wild index. */
    MAX_UNSEEN_INDEX = 1 << 16,
    KEYVAL_INDEX_MASK = (1 << 22) - 1,
    REQUEST_INDEX_MASK = (1 << 20) - 1,
};

bool abi_handle_is_plausible(enum object_kind kind, handle_value value)
{
    /* A file is a pointer, and only the program can make one. */
    if (kind == OBJECT_FILE)
        return false;
    unsigned bits = (unsigned)value, null_bits = (unsigned)kind_rows[kind].null;
    unsigned index_mask = kind == OBJECT_KEYVAL                              ? KEYVAL_INDEX_MASK
                          : kind == OBJECT_REQUEST || kind == OBJECT_MESSAGE ? REQUEST_INDEX_MASK
                                                                             : INDEX_MASK;
    return bits >> ABI_STORAGE_SHIFT != 0 &&
           (bits >> KIND_SHIFT & KIND_MASK) == (null_bits >> KIND_SHIFT & KIND_MASK) &&
           (bits & index_mask) < MAX_UNSEEN_INDEX;
}

#endif
