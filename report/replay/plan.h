/* What a run of --explore takes from an earlier run's record, and what it does differently. The
 * command writes a plan for its own ranks, so the file is simply an array of the items. */
#pragma once

#include "base/must_push.h"

#include <stdint.h>

enum plan_item_kind {
    PLAN_CUT,    /* the rank follows only the first `number` entries of its record */
    PLAN_FREE,   /* even so, the step `number` may take any message */
    PLAN_CHANGE, /* the step `number` takes this message; it is the last before the cut */
};

struct plan_item {
    int32_t kind, job, rank;
    uint64_t number;
    int32_t source, tag;
};

typedef VECTOR(struct plan_item) replay_plan;
