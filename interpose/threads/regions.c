#include "interpose/threads/regions.h"

#include "checks/threads/funneled.h"
#include "interpose/threads/hooks.h"
#include "interpose/threads/tracking.h"

struct task_thread *region_fork(struct team *team, bool is_of_one, const void *site)
{
    /* A team of one matters only in that its constructs are not those of a team around it. */
    if ((is_of_one && !team_scope(task_thread)) || hook_is_inside_mpi() || !tracking_turn_on())
        return NULL;
    struct task_thread *thread = hook_begin(POINT_SYNC);
    if (thread) {
        team_fork(thread, team, site);
        tracking_begin_concurrency();
    }
    return thread;
}

void region_join(struct team *team)
{
    struct task_thread *thread = task_thread_self();
    if (thread) {
        team_join(thread, team);
        tracking_end_concurrency();
        funneled_end_region();
    }
}

bool region_enter(const struct team *team, struct member *member, unsigned size, const void *frame)
{
    if (!PEEK(task_tracking.is_on))
        return false;
    if (!task_thread) { /* the runtime made it before MPI started, or inside MPI */
        task_thread_begin(task_thread_make((struct task_origin){.kind = TASK_EARLY}, NULL));
        if (!task_thread)
            return false;
        task_thread->is_unchecked = true;
    }
    team_enter(task_thread, team, member, size, frame);
    if (size > 1)
        funneled_begin_region(team->site);
    return true;
}

void region_leave(struct member *member)
{
    struct task_thread *thread = task_thread_self();
    if (thread)
        team_leave(thread, member);
}
