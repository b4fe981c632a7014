#include "checks/threads/pairs.h"

#include "base/files.h"
#include "base/names.h"
#include "checks/evidence/evidence.h"
#include "checks/report.h"
#include "checks/threads/sharing.h"
#include "report/flight/calls.h"
#include "state/datatype/intersection.h"
#include "state/lifecycle.h"
#include "state/memory/sites.h"
#include "state/order/team.h"
#include "symbols/place.h"

#include <sys/auxv.h>

/* No mapping lies this close below the top of the first thread's stack. */
enum { STACK_GAP_BYTES = 128 << 20 };
enum { MAX_SUSPECTS = 4 };

static bool is_one_thread(const struct task_event *other, const struct task_event *now)
{
    return other->thread == now->thread;
}

/* A call whose thread was cancelled in it never ends. */
static bool lasted_beyond(const struct thread_call *other, uint64_t time)
{
    return other->ended
               ? other->ended > time
               : !other->thread->has_ended && other->thread->number == other->thread_number;
}

static bool overlap(const struct thread_call *other, const struct thread_call *now, uint64_t since)
{
    return other->function && other->thread != now->thread && lasted_beyond(other, since);
}

/* Work that knows which thread runs it may choose its data by that. A task may also choose whether
 * to call MPI at all, as one that makes progress does, but a section has its own job to do. */
static bool may_depend_on_thread(const struct task_event *event, bool has_data)
{
    return event->has_asked_identity && (has_data || event->origin.kind == TASK_EXPLICIT);
}

/* What the order that was seen says. The evidence is still to be heard. */
static enum pair_verdict suspect(const struct thread_call *other, const struct thread_call *now,
                                 bool has_data)
{
    if (!now->event.stamp.time || now->skipped_until > other->began ||
        (is_one_thread(&other->event, &now->event) &&
         (may_depend_on_thread(&other->event, has_data) ||
          may_depend_on_thread(&now->event, has_data))))
        return PAIR_INNOCENT;
    /* Other calls may be made by whichever thread did that work, but this one may not. */
    if (now->function && now->function->id == FN_Finalize && team_has_only_picked_up(&other->event))
        return PAIR_UNORDERED;
    enum task_relation relation = task_relation(&other->event);
    return relation == TASKS_UNORDERED   ? PAIR_UNORDERED
           : relation == TASKS_EXCLUSIVE ? PAIR_EXCLUSIVE
                                         : PAIR_INNOCENT;
}

static bool is_proven(struct pair *pair)
{
    return (pair->evidence = evidence_of_no_order(&pair->other.trail, &pair->now.trail));
}

enum pair_verdict pair_judge(struct pair *pair)
{
    pair->evidence = NULL;
    if (overlap(&pair->other, &pair->now, pair->now.began ?: UINT64_MAX))
        return pair->verdict = PAIR_OVERLAPPING;
    enum pair_verdict verdict = suspect(&pair->other, &pair->now, true);
    return pair->verdict = verdict != PAIR_INNOCENT && is_proven(pair) ? verdict : PAIR_INNOCENT;
}

static bool is_in_openmp_runtime(const void *code)
{
    const char *name = path_name(place_of_frame(code).path);
    return text_starts_with(name, "libgomp") || text_starts_with(name, "libomp") ||
           text_starts_with(name, "libiomp");
}

/* What is made inside a parallel region may be made once by each thread, for itself. */
static bool is_outside_regions(const struct stack *stack)
{
    if (!stack || stack->depth == STACK_MAX_DEPTH)
        return false;
    for (unsigned index = 0; index < stack->depth; index++)
        if (is_in_openmp_runtime(stack->frames[index]))
            return false;
    return true;
}

bool pair_shares_memory(const struct task_event *other, const struct task_event *now,
                        uintptr_t address)
{
    bool is_alone = is_one_thread(other, now);
    if (is_alone && address >= (uintptr_t)__builtin_frame_address(0) &&
        (!task_thread->region_frame || address < (uintptr_t)task_thread->region_frame))
        return false;
    if (getauxval(AT_RANDOM) - address < STACK_GAP_BYTES)
        return true;
    struct block block;
    if (heap->find(address, &block) && block.allocated_at)
        /* A runtime keeps the variables of one task after another in a block of its own. */
        return is_alone ? block.allocated_at & SITE_IS_STACK &&
                              is_outside_regions(site_stack(block.allocated_at))
                        : !is_in_openmp_runtime(site_address(block.allocated_at));
    return *place_of_frame((const void *)address).path ||
           (!is_alone && heap->allocator != ALLOCATOR_UNHOOKED && !heap->has_missed_blocks &&
            !heap->has_stopped);
}

static bool shares_subject(const struct pair_search *search, const struct pair *pair)
{
    if (search->use.kind <= USE_WRITE)
        return pair_shares_memory(&pair->other.event, &pair->now.event, pair->address);
    return !search->object || search->object->name ||
           !is_one_thread(&pair->other.event, &pair->now.event) ||
           is_outside_regions(search->object->created_at);
}

/* Keeps the latest few, since the evidence against an unseen order is best for those. */
struct suspects {
    unsigned count;
    struct pair pairs[MAX_SUSPECTS];
};

static void add_suspect(struct suspects *suspects, const struct recent_use *recent,
                        enum pair_verdict verdict, uintptr_t address)
{
    struct pair *place = &suspects->pairs[suspects->count];
    if (suspects->count < MAX_SUSPECTS) {
        suspects->count++;
    } else {
        place = suspects->pairs;
        for (struct pair *pair = place; pair < suspects->pairs + MAX_SUSPECTS; pair++)
            if (pair->other.began < place->other.began)
                place = pair;
        if (verdict != PAIR_OVERLAPPING && place->other.began > recent->call->began)
            return;
    }
    *place =
        (struct pair){*recent->call, *this_thread->noted_call, verdict, NULL, recent->use, address};
}

/* Returns whether it has found calls that overlap, which is the last suspect needed. */
static bool find_suspects(const struct pair_search *search, enum use_kind kind,
                          struct suspects *suspects)
{
    const struct use_of_call *use = &search->use;
    const struct thread_call *now = this_thread->noted_call;
    uint64_t since = kind == use->kind && search->since ? search->since : now->began;
    struct recent_search others = recent_search(kind, use);
    RECENT_EACH(recent, others)
    {
        const struct thread_call *other = recent->call;
        if (other->thread == now->thread && other->event.task == now->event.task)
            continue;
        enum conflict conflict =
            search->judge ? search->judge(recent, use) : CONFLICT_UNLESS_EXCLUSIVE;
        if (conflict == NO_CONFLICT)
            continue;
        enum pair_verdict verdict =
            overlap(other, now, since) ? PAIR_OVERLAPPING : suspect(other, now, kind != USE_CALL);
        uintptr_t address = 0;
        if (verdict == PAIR_INNOCENT ||
            (verdict == PAIR_EXCLUSIVE && conflict == CONFLICT_UNLESS_EXCLUSIVE) ||
            (kind <= USE_WRITE && !regions_intersect(use->region, recent->use.region, &address)))
            continue;
        if (verdict == PAIR_OVERLAPPING)
            suspects->count = 0;
        add_suspect(suspects, recent, verdict, address);
        if (verdict == PAIR_OVERLAPPING)
            return true;
    }
    return false;
}

bool pair_find(struct pair_search *search, struct pair *pair)
{
    struct suspects suspects;
    suspects.count = 0;
    struct object *object = search->object;
    recent_lock();
    if (object) {
        search->use.subject = object;
        if (!object->has_recent_uses)
            recent_forget_subject(object);
        object->has_recent_uses = true;
    }
    for (unsigned kinds = search->against; kinds; kinds &= kinds - 1)
        if (find_suspects(search, __builtin_ctz(kinds), &suspects))
            break;
    search->is_new = !search->is_passing && recent_add(&search->use);
    recent_unlock();
    for (struct pair *each = suspects.pairs; each < suspects.pairs + suspects.count; each++) {
        if (each->verdict == PAIR_OVERLAPPING ||
            (shares_subject(search, each) && is_proven(each))) {
            *pair = *each;
            return true;
        }
    }
    return false;
}

void pair_note(const struct use_of_call *use)
{
    recent_lock();
    recent_add(use);
    recent_unlock();
}

/* Its function is NULL if the thread is in none. */
static struct flight_call open_call_of(const struct thread *thread)
{
    struct flight_call calls[FLIGHT_CALLS];
    const uint64_t *open_call = &thread->flight->open_call;
    uint64_t number = __atomic_load_n(open_call, __ATOMIC_ACQUIRE);
    bool is_open = number && !thread->has_ended &&
                   flight_list_calls(thread->flight, number, calls) && calls[0].number == number &&
                   __atomic_load_n(open_call, __ATOMIC_ACQUIRE) == number;
    return is_open ? calls[0] : (struct flight_call){0};
}

bool pair_with_unnoted_call(const struct object *communicator, struct pair *pair)
{
    if (!recent_calls_are_incomplete())
        return false;
    for (const struct thread *other = thread_first(); other; other = other->next) {
        struct flight_call call =
            other == this_thread ? (struct flight_call){0} : open_call_of(other);
        if (!call.function || !level_restricts(call.function) ||
            (communicator && (call.function->descriptor != DESCRIPTOR_COLLECTIVE ||
                              call.communicator != communicator->value)))
            continue;
        *pair = (struct pair){
            {call.function, stack_intern(&call.site, 1), other, .thread_number = other->number},
            *this_thread->noted_call,
            .verdict = PAIR_OVERLAPPING};
        return true;
    }
    return false;
}

static const char *name_of(const struct thread_call *call)
{
    return call->function ? call->function->name : "the access";
}

static void show_origin(struct finding *finding, const struct thread_call *call, const char *whose)
{
    struct task_origin origin = call->event.origin;
    const struct stack *stack = task_origin_stack(origin);
    if (stack->depth)
        finding_background(finding,
                           phrase_of("%s of %s %s began here", task_kind_name(origin.kind), whose,
                                     call->function ? "call" : "access")
                               .text,
                           stack);
}

void pair_describe(struct finding *finding, const struct pair *pair)
{
    const struct thread_call *other = &pair->other, *now = &pair->now;
    if (pair->verdict == PAIR_OVERLAPPING)
        finding_detail(finding, "thread %u calls %s while thread %u is in %s", now->thread_number,
                       name_of(now), other->thread_number, name_of(other));
    else
        finding_detail(finding, "nothing orders %s in %s and %s in %s, %s", name_of(now),
                       task_kind_name(now->event.origin.kind), name_of(other),
                       task_kind_name(other->event.origin.kind),
                       pair->verdict == PAIR_EXCLUSIVE ? "and a lock only keeps them apart"
                                                       : "and no lock keeps them apart");
    if (pair->verdict != PAIR_OVERLAPPING && is_one_thread(&other->event, &now->event))
        finding_detail(finding, "one thread ran both this time, but two may in another run");
    else if (pair->evidence)
        finding_detail(finding, "%s", pair->evidence);
    finding_related(finding,
                    other->function ? "the other thread's call" : "the other thread's access",
                    THIS_RANK, other->stack);
    show_origin(finding, now, "this");
    show_origin(finding, other, "the other");
    /* Either call may be the one that comes second. */
    finding_clue(finding, CLUE_SHARES, CLUE_UNORDERED, now->stack);
    finding_clue(finding, CLUE_SHARES, CLUE_UNORDERED, other->stack);
}

void pair_explain_mismatch(struct finding *finding, const struct pair *pair)
{
    static const char *const kinds[] = {"data", "refusal", "failure"};
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        finding_clue(finding, CLUE_EXPLAINS, kinds[index], pair->now.stack);
        finding_clue(finding, CLUE_EXPLAINS, kinds[index], pair->other.stack);
    }
}
