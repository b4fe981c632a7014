/* The order that OpenMP's constructs give, whatever the runtime. Each function acts on the calling
 * thread, whose record it is given. */
#pragma once

#include "state/order/task.h"

/* A task's place in its team. The numbers go into the keys of sync objects. */
struct task_scope {
    uint64_t team;
    uint64_t family;       /* of the tasks that it creates */
    uint64_t group;        /* the task group that it was created in, or 0 */
    struct member *member; /* NULL in an explicit task */
    uint16_t open_groups;
    uint8_t level;  /* of nested regions */
    bool phase;     /* barriers alternate between two sync objects, which keeps them apart */
    bool is_shared; /* the team has several threads */
    bool is_final, is_unchecked;
};

/* A parallel region. It must last until team_join. */
struct team {
    uint64_t id;
    struct past *past;
    const void *site;
    uint8_t level;
    bool is_unchecked;
};

/* A thread's part of a region. The thread's task goes on in it, but for the work that it picks up.
 */
struct member {
    struct task_scope scope;
    struct task *task;
    struct task work;
    /* A single block whose end cannot be seen. It may be over, and so is no task of its own. */
    const void *open_single;
    /* The thread's counts at the last barrier. */
    uint64_t task_count;
    uint32_t hold_count;

    struct task_scope *outer_scope;
    struct task_origin outer_origin;
    const void *outer_frame;
    bool was_unchecked;
};

void team_fork(struct task_thread *thread, struct team *team, const void *site);
void team_join(struct task_thread *thread, struct team *team);
/* On each thread of the team, around the region's code. */
void team_enter(struct task_thread *thread, const struct team *team, struct member *member,
                unsigned size, const void *frame);
void team_leave(struct task_thread *thread, struct member *member);

/* NULL unless the thread is in a region that we follow, and has others beside it there. */
static inline struct task_scope *team_scope(const struct task_thread *thread)
{
    struct task_scope *scope = thread ? thread->task->scope : NULL;
    return scope && scope->is_shared ? scope : NULL;
}

/* Whether an earlier event lies in a single block or section that precedes the calling thread only
 * because this thread happened to pick it up: no barrier or lock has come since. */
bool team_has_only_picked_up(const struct task_event *earlier);

/* The rest needs such a scope. */

void team_enter_barrier(struct task_thread *thread);
void team_leave_barrier(struct task_thread *thread);

/* A single block or a section lasts until the next, a barrier, or team_end_work. */
void team_begin_work(struct task_thread *thread, struct task_origin origin, const void *frame);
void team_begin_open_single(struct task_thread *thread, const void *site);
void team_end_work(struct task_thread *thread);

/* Some of the places at which threads other than the main one have asked for work; or NULL. */
enum { ARRIVAL_BITS = 8 };
extern _Atomic(const void *) team_arrivals[1 << ARRIVAL_BITS];
void team_note_arrival(const void *site);

enum team_object { TEAM_ORDERED = 2, TEAM_COPYPRIVATE };
uint64_t team_key(const struct task_scope *scope, enum team_object object);

/* An explicit task, from its creation. This is a plain value that holds a reference. */
struct task_creation {
    struct past *past;
    uint64_t family; /* the creator's */
    const void *site;
    struct task_scope scope;
};

enum dependence_kind { DEPENDS_IN, DEPENDS_OUT, DEPENDS_IN_SET };

/* A NULL address stands for all memory. */
struct dependence {
    const void *address;
    enum dependence_kind kind;
};

struct dependences {
    const struct dependence *items;
    size_t count;
};

struct running_task {
    struct task task, *interrupted;
    struct task_scope scope;
    bool was_unchecked;
};

/* If the task is deferred, the caller sets the result's `past`, from task_share. */
struct task_creation team_create_task(const struct task_scope *scope, uint64_t family,
                                      const void *site);
/* Takes over the reference that `creation` holds. */
void team_begin_task(struct task_thread *thread, struct running_task *running,
                     const struct task_creation *creation, struct dependences dependences,
                     const void *frame);
void team_end_task(struct task_thread *thread, struct running_task *running,
                   const struct task_creation *creation, struct dependences dependences);

/* These three come after the runtime's wait. */
void team_await_dependences(uint64_t family, struct dependences dependences);
void team_await_children(uint64_t family);
void team_end_group(struct task_scope *scope);

static inline void team_begin_group(struct task_scope *scope)
{
    scope->open_groups++;
}

/* Before the event of a detached task is fulfilled. */
void team_fulfil(void);

/* A task with dependences is not seen. From now on, all that have any count as ordered. */
void team_note_unseen_dependences(void);
