#include "checks/threads/pairs.h"

#include "checks/evidence/evidence.h"
#include "checks/threads/functions.h"
#include "report/flight/calls.h"
#include "state/datatype/intersection.h"
#include "state/order/team.h"

enum { MAX_SUSPECTS = 4 };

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

/* The verdict by the order that was seen. checks/evidence/ must yet rule out an unseen one. */
static enum pair_verdict suspect(const struct thread_call *other, const struct thread_call *now,
                                 bool has_data)
{
    if (!now->event.stamp.time || now->skipped_until > other->began ||
        (is_one_thread(&other->event, &now->event) &&
         (may_depend_on_thread(&other->event, has_data) ||
          may_depend_on_thread(&now->event, has_data))))
        return PAIR_ORDERED;
    /* Whichever thread did that work may make other calls after it, but only the main thread may
     * finalize, and it need not be the one that picks the work up. */
    if (now->function && now->function->id == FN_Finalize && team_has_only_picked_up(&other->event))
        return PAIR_UNORDERED;
    enum task_relation relation = task_relation(&other->event);
    return relation == TASKS_UNORDERED   ? PAIR_UNORDERED
           : relation == TASKS_EXCLUSIVE ? PAIR_EXCLUSIVE
                                         : PAIR_ORDERED;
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
    RECENT_EACH (recent, others) {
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
        if (verdict == PAIR_ORDERED ||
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
            (pair_shares_subject(each, search) &&
             (each->evidence = evidence_of_no_order(&each->other.trail, &each->now.trail)))) {
            *pair = *each;
            return true;
        }
    }
    return false;
}

enum conflict pair_judge_open_call(const struct recent_use *other, const struct use_of_call *use)
{
    (void)use;
    return other->call->ended ? NO_CONFLICT : CONFLICT_UNLESS_EXCLUSIVE;
}

void pair_note(const struct use_of_call *use)
{
    recent_lock();
    recent_add(use);
    recent_unlock();
}

/* Its function is NULL if the thread is in none. The record may be passing to a new thread. */
__attribute__((no_sanitize("thread"))) static struct flight_call
open_call_of(const struct thread *thread)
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
