#include "state/order/team.h"

#include "base/hash_mix.h"

/* Any wait for tasks acquires this, since the task of an event is not known. */
static const char fulfilments;
static atomic_bool has_unseen_dependences;

uint64_t team_key(const struct task_scope *scope, enum team_object object)
{
    return scope->team + object;
}

static uint64_t barrier_key(const struct task_scope *scope)
{
    return scope->team + scope->phase;
}

static uint64_t group_key(const struct task_scope *scope)
{
    return scope->open_groups ? scope->family + scope->open_groups : scope->group;
}

static void await(uint64_t key)
{
    task_acquire(key, ORDER_FIRM);
    task_acquire((uintptr_t)&fulfilments, ORDER_FIRM);
}

static void note_barrier(const struct task_thread *thread)
{
    struct member *member = thread->task->scope ? thread->task->scope->member : NULL;
    if (member) {
        member->task_count = thread->task_count;
        member->hold_count = thread->hold_count;
    }
}

bool team_has_only_picked_up(const struct task_event *earlier)
{
    const struct task_thread *thread = task_thread_self();
    const struct task_scope *scope = team_scope(thread);
    const struct member *member = scope ? scope->member : NULL;
    return member && earlier->stamp.time && earlier->thread == thread->serial &&
           (earlier->origin.kind == TASK_SINGLE || earlier->origin.kind == TASK_SECTION) &&
           earlier->task != thread->task->serial && member->hold_count == thread->hold_count &&
           earlier->task > task_serial(thread, member->task_count);
}

/* A task's regions share their keys, so that a loop of regions stays in a few cache lines. */
void team_fork(struct task_thread *thread, struct team *team, const void *site)
{
    const struct task_scope *outer = thread->task->scope;
    uint8_t level = outer ? outer->level + 1 : 1;
    *team = (struct team){hash_pair(thread->task->serial, level), task_share(thread), site, level,
                          thread->is_unchecked};
}

void team_join(struct task_thread *thread, struct team *team)
{
    task_acquire(team->id, ORDER_FIRM);
    await(team->id + 1);
    note_barrier(thread);
    thread->is_busy = true;
    past_release(team->past);
    thread->is_busy = false;
}

void team_enter(struct task_thread *thread, const struct team *team, struct member *member,
                unsigned size, const void *frame)
{
    struct task *task = thread->task;
    member->scope = (struct task_scope){.team = team->id,
                                        .family = hash_pair(team->id, thread->serial),
                                        .member = member,
                                        .level = team->level,
                                        .is_shared = size > 1,
                                        .is_unchecked = team->is_unchecked};
    member->task = task;
    member->open_single = NULL;
    member->outer_scope = task->scope;
    member->outer_origin = task->origin;
    member->outer_frame = thread->region_frame;
    member->was_unchecked = thread->is_unchecked;

    task->scope = &member->scope;
    note_barrier(thread);
    if (size > 1 && task->work.kind == TASK_MAIN)
        task->origin = (struct task_origin){TASK_REGION, .site = team->site};
    if (!thread->region_frame) {
        thread->region_frame = frame;
        thread->has_asked_identity = false;
    }
    thread->is_unchecked = team->is_unchecked;
    thread->is_busy = true;
    past_join(&task->past, team->past, ORDER_FIRM);
    thread->changes++;
    thread->is_busy = false;
}

void team_leave(struct task_thread *thread, struct member *member)
{
    team_enter_barrier(thread);
    member->task->scope = member->outer_scope;
    member->task->origin = member->outer_origin;
    thread->region_frame = member->outer_frame;
    thread->is_unchecked = member->was_unchecked;
}

void team_enter_barrier(struct task_thread *thread)
{
    team_end_work(thread);
    task_release(barrier_key(thread->task->scope));
}

void team_leave_barrier(struct task_thread *thread)
{
    struct task_scope *scope = thread->task->scope;
    await(barrier_key(scope));
    scope->phase = !scope->phase;
    note_barrier(thread);
}

/* The work comes after what the thread has learnt or made known, as it might on another thread too;
 * but not after the thread's later events, nor after the work that it has picked up before. */
void team_begin_work(struct task_thread *thread, struct task_origin origin, const void *frame)
{
    team_end_work(thread);
    struct member *member = thread->task->scope->member;
    if (!member)
        return;
    member->work = (struct task){.past = past_retain(member->task->past),
                                 .serial = task_next_serial(thread),
                                 .origin = origin,
                                 .work = origin,
                                 .frame = frame,
                                 .scope = &member->scope};
    task_switch(thread, &member->work);
}

void team_begin_open_single(struct task_thread *thread, const void *site)
{
    team_end_work(thread);
    struct member *member = thread->task->scope->member;
    if (member && member->task->work.kind == TASK_MAIN) {
        member->open_single = site;
        member->task->has_asked_identity = false;
    }
}

void team_end_work(struct task_thread *thread)
{
    struct member *member = thread->task->scope->member;
    if (!member)
        return;
    member->open_single = NULL;
    if (thread->task != &member->work)
        return;
    thread->is_busy = true;
    task_switch(thread, member->task);
    struct past *past = task_finish(&member->work);
    past_join(&member->task->finished, past, ORDER_FIRM);
    past_release(past);
    thread->is_busy = false;
}

_Atomic(const void *) team_arrivals[1 << ARRIVAL_BITS];

void team_note_arrival(const void *site)
{
    _Atomic(const void *) *slot = &team_arrivals[hash_slot((uintptr_t)site, ARRIVAL_BITS)];
    if (PEEK(*slot) != site && !pthread_equal(pthread_self(), task_tracking.main_thread))
        POKE(*slot, site);
}

struct task_creation team_create_task(const struct task_scope *scope, uint64_t family,
                                      const void *site)
{
    return (struct task_creation){NULL,
                                  family,
                                  site,
                                  {.team = scope->team,
                                   .group = group_key(scope),
                                   .level = scope->level,
                                   .phase = scope->phase,
                                   .is_shared = true,
                                   .is_unchecked = scope->is_unchecked}};
}

static uint64_t dependence_key(uint64_t family, const void *address, enum dependence_kind kind)
{
    return hash_pair(family, (uintptr_t)address) + kind;
}

/* A task with dependences also reads all memory, and so follows one that writes it. */
static struct dependence dependence_at(struct dependences dependences, size_t index)
{
    if (index < dependences.count)
        return dependences.items[index];
    return (struct dependence){NULL, PEEK(has_unseen_dependences) ? DEPENDS_OUT : DEPENDS_IN};
}

/* No later task that conflicts with this one can have ended yet, so the objects hold only earlier
 * ones. The tasks of a set take turns at most, as with a lock. */
void team_await_dependences(uint64_t family, struct dependences dependences)
{
    for (size_t i = 0; dependences.count && i <= dependences.count; i++) {
        struct dependence own = dependence_at(dependences, i);
        for (enum dependence_kind kind = DEPENDS_IN; kind <= DEPENDS_IN_SET; kind++)
            if (kind != DEPENDS_IN || own.kind != DEPENDS_IN)
                task_acquire(dependence_key(family, own.address, kind),
                             kind == DEPENDS_IN_SET && own.kind == kind ? ORDER_LOOSE : ORDER_FIRM);
    }
    if (dependences.count)
        task_acquire((uintptr_t)&fulfilments, ORDER_FIRM);
}

void team_begin_task(struct task_thread *thread, struct running_task *running,
                     const struct task_creation *creation, struct dependences dependences,
                     const void *frame)
{
    struct task_origin origin = {TASK_EXPLICIT, .site = creation->site};
    running->task = (struct task){.past = creation->past,
                                  .serial = task_next_serial(thread),
                                  .origin = origin,
                                  .work = origin,
                                  .frame = frame,
                                  .scope = &running->scope};
    running->scope = creation->scope;
    running->scope.family = hash_mix(running->task.serial);
    running->interrupted = task_switch(thread, &running->task);
    running->was_unchecked = thread->is_unchecked;
    thread->is_unchecked = creation->scope.is_unchecked;
    team_await_dependences(creation->family, dependences);
}

void team_end_task(struct task_thread *thread, struct running_task *running,
                   const struct task_creation *creation, struct dependences dependences)
{
    thread->is_busy = true;
    task_switch(thread, running->interrupted);
    thread->is_unchecked = running->was_unchecked;
    struct past *past = task_finish(&running->task);
    for (size_t i = 0; past && dependences.count && i <= dependences.count; i++) {
        struct dependence own = dependence_at(dependences, i);
        past_give(dependence_key(creation->family, own.address, own.kind), past);
    }
    past_give(creation->family, past);
    past_give(barrier_key(&creation->scope), past);
    if (creation->scope.group)
        past_give(creation->scope.group, past);
    past_release(past);
    thread->is_busy = false;
}

void team_await_children(uint64_t family)
{
    await(family);
}

void team_end_group(struct task_scope *scope)
{
    await(group_key(scope));
    scope->open_groups--;
}

void team_fulfil(void)
{
    task_release((uintptr_t)&fulfilments);
}

void team_note_unseen_dependences(void)
{
    has_unseen_dependences = true;
}
