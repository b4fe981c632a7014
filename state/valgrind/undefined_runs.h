/* Lists the undefined bytes of a message, in few enough bytes to be sent beside it. */
#pragma once

#include "state/datatype/datatype.h"

#include <stddef.h>

enum { UNDEFINED_RUNS_MAX = 15 };

/* `repeats` runs of `length` undefined bytes, `stride` apart, by offset in the packed data. */
struct undefined_run {
    int64_t offset, length, stride, repeats;
};

/* What does not fit is left out, and so counts as defined at the receiver. */
struct undefined_runs {
    int64_t run_count;
    struct undefined_run runs[UNDEFINED_RUNS_MAX];
};

/* Returns how many bytes of `undefined` must be sent: 0 if the whole region is defined. */
size_t undefined_runs_find(struct region region, struct undefined_runs *undefined);
