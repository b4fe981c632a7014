#include "state/rma/recent_targets.h"

#include "base/options.h"
#include "state/lifecycle.h"
#include "state/rma/target_range.h"

_Alignas(64) struct recent_target recent_targets[1 << RECENT_TARGET_BITS];

void recent_targets_add(struct rma_target *target)
{
    struct rma_window *rma = target->window;
    struct recent_target *recent = recent_target_slot(rma->window->handle, target->rank);
    bool is_alone = this_thread == lifecycle.main_thread && !lifecycle.has_used_sessions &&
                    lifecycle.thread_level_provided != MPI_THREAD_MULTIPLE;
    if (!is_alone || recent->target == target || rma->attachments || lifecycle.is_under_valgrind ||
        options.needs_general_flows)
        return;
    *recent = (struct recent_target){.thread = this_thread,
                                     .win = rma->window->handle,
                                     .rank = target->rank,
                                     .is_self = rma_target_is_self(target),
                                     .rma = rma,
                                     .target = target,
                                     .all = rma->targets[ALL_TARGETS],
                                     .shape = {INT64_MAX, ASSUMED_UNIT}};
    rma_window_shape(rma, target->rank, &recent->shape);
}

void recent_targets_forget(const struct rma_window *gone)
{
    for (const struct rma_target *target = gone->known_targets; target; target = target->next) {
        struct recent_target *recent = recent_target_slot(gone->window->handle, target->rank);
        if (recent->target == target)
            *recent = (struct recent_target){0};
    }
}
