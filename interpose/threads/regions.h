/* The steps of a parallel region, for any runtime. */
#pragma once

#include "state/order/team.h"

/* NULL if the region is not followed. `is_of_one` says that its team is sure to have one thread. */
struct task_thread *region_fork(struct team *team, bool is_of_one, const void *site);
void region_join(struct team *team);

/* On each thread of a followed region. If the first is false, the second is left out. */
bool region_enter(const struct team *team, struct member *member, unsigned size, const void *frame);
void region_leave(struct member *member);
