/* Numbers that the program passes to MPI, and that hold paint. */
#pragma once

#include "state/call.h"

/* Paint is a legal tag in some libraries. A program that uses tags like it may hit it by chance. */
enum { HUGE_TAG = 1 << 30 };
extern atomic_bool program_uses_huge_tags;

enum number_doubt {
    NUMBER_MAY_BE_MEANT, /* so only the paint itself counts */
    NUMBER_IS_WRONG,     /* so a value close to the paint counts too, such as `rank + 1` */
};

/* If the number was never written, reports an invalid-argument that says so. */
COLD bool number_is_unwritten(struct call *call, const char *name, int64_t number,
                              enum number_doubt doubt);
/* For a legal tag from HUGE_TAG up. */
COLD bool tag_is_unwritten(struct call *call, const char *name, int64_t tag);
/* For a buffer that does not fit its memory. */
COLD bool count_is_unwritten(struct call *call, const struct call *described,
                             const struct buffer *buffer);
