/* In Open MPI a handle points to an object, whose first word points to its class. */
#include "state/abi/abi.h"

#ifdef OPEN_MPI

#include "base/own_memory.h"

#include <errno.h>

enum { MAX_CLASS_DEPTH = 8, MAX_KEYVAL = 1 << 24 };

/* Returns an errno value. */
static int read_word(uintptr_t address, uintptr_t *word)
{
    return own_memory_read(word, (const void *)address, sizeof *word) < 0 ? errno : 0;
}

bool abi_handle_is_plausible(enum object_kind kind, handle_value value)
{
    if (kind == OBJECT_KEYVAL)
        return value < MAX_KEYVAL;
    /* The null handle is an object of the kind's class. Before MPI_Init it is still blank. */
    uintptr_t wanted = *(const uintptr_t *)kind_rows[kind].null, class = 0;
    int error = value ? read_word(value, &class) : EFAULT;
    if (error)
        return error != EFAULT;
    for (int depth = 0; depth < MAX_CLASS_DEPTH && class != wanted; depth++) {
        /* A class holds its name, and then its parent. */
        if (read_word(class + sizeof(char *), &class) != 0 || !class)
            return !wanted;
    }
    return class == wanted;
}

#endif
