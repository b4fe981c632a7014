/* Judges what the calling thread does now against an earlier call of another thread or task. */
#pragma once

#include "report/finding.h"
#include "state/pending/recent_uses.h"

enum pair_verdict {
    PAIR_ORDERED,     /* ordered, or may be so in a way that cannot be seen */
    PAIR_EXCLUSIVE,   /* a lock keeps them apart, and nothing decides which comes first */
    PAIR_UNORDERED,   /* they could be under way at once */
    PAIR_OVERLAPPING, /* they were */
};

static inline bool is_one_thread(const struct task_event *other, const struct task_event *now)
{
    return other->thread == now->thread;
}

/* Whether the address meant one object in both events. It may not if an allocator that we do not
 * see has handed it out again, or if one thread ran both tasks and the memory is its own. */
bool pair_shares_memory(const struct task_event *other, const struct task_event *now,
                        uintptr_t address);

struct pair {
    struct thread_call other, now;
    enum pair_verdict verdict;
    const char *evidence;   /* why no unseen order can exist; NULL if they overlap */
    struct use_of_call use; /* the other's; its region's type must not be used */
    uintptr_t address;      /* of a byte that both use */
};

/* Says what is known of their order, and adds the other's stack and where each thread began. */
void pair_describe(struct finding *finding, const struct pair *pair);

/* Makes it the cause of a mismatch, a hang or a failure in either call. */
void pair_explain_mismatch(struct finding *finding, const struct pair *pair);

/* For "another thread ... waiting". */
static inline const char *pair_verb(const struct pair *pair)
{
    return pair->verdict == PAIR_OVERLAPPING ? "is" : "may be";
}

enum conflict { NO_CONFLICT, CONFLICT_UNLESS_EXCLUSIVE, CONFLICT_UNLESS_ORDERED };

/* A `judge`, for uses that conflict only while the other call is under way. */
enum conflict pair_judge_open_call(const struct recent_use *other, const struct use_of_call *use);

#define USE_BIT(kind) (1U << (kind))

struct pair_search {
    struct use_of_call use;
    struct object *object; /* becomes the use's subject, if it is not NULL */
    unsigned against;      /* USE_BITs */
    /* Runs under the lock of the recent uses. NULL means CONFLICT_UNLESS_EXCLUSIVE. */
    enum conflict (*judge)(const struct recent_use *other, const struct use_of_call *use);
    uint64_t since;  /* a use of the same kind that ended after this overlaps; or 0 */
    bool is_passing; /* the use is not to be noted */
    bool is_new;     /* a result: it was noted, and renews no earlier one */
};

/* As pair_shares_memory, for any use. */
bool pair_shares_subject(const struct pair *pair, const struct pair_search *search);

/* Notes a use by the thread's noted call, and looks for a recent one that it must not meet. */
bool pair_find(struct pair_search *search, struct pair *pair);
/* Only notes it. */
void pair_note(const struct use_of_call *use);

/* Looks for a thread that is in a call right now, which it may not have noted. That must be a
 * collective on this communicator; or with NULL, any call that thread levels apply to. */
bool pair_with_unnoted_call(const struct object *communicator, struct pair *pair);
