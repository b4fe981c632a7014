#pragma once

#include "cli/diff/run.h"

/* Sets each operation's `partner`, `rival` and `is_reordered`. The runs have the same size. */
void runs_pair(struct run runs[2]);

static inline bool operation_is_wildcard(const struct rank *rank, const struct operation *operation)
{
    return operation->kind == RECORDED_RECEIVE &&
           operation_chooser(rank, operation)->start.flags & RECORDED_WILDCARD;
}

/* Whether it gives other bytes than its partner, but the same members of structs. */
static inline bool operation_differs_in_padding(const struct operation *one)
{
    const struct operation *other = one->partner;
    return other && one->start.hash != other->start.hash && one->members_hash &&
           one->members_hash == other->members_hash;
}

/* Whether it gives other bytes than its partner, and that does not count. */
static inline bool operation_is_excused(const struct operation *one)
{
    const struct operation *other = one->partner;
    return operation_differs_in_padding(one) || (other && one->start.hash != other->start.hash &&
                                                 (one->is_ignored || other->is_ignored));
}
