/* What this rank knows of a window's epochs and of the work it has under way. Everything here
 * needs order_lock. */
#pragma once

#include "base/hashing.h"
#include "base/intervals.h"
#include "state/descriptors.h"
#include "state/rma/records/record.h"
#include "state/rma/window_group.h"
#include "state/transport/ranks.h"

/* Origin and result buffers that stay pending until the same synchronisation call. */
struct origin_buffers {
    struct pending_buffer *pending_buffers;
    struct folded_buffers *folded;
    uint64_t round;      /* names this set of buffers, and is never reused */
    uint32_t read_count; /* of puts and accumulates */
    uint32_t unfolded;   /* entries of other calls that folding has not seen */
    size_t bytes;        /* that we keep for those calls */
};

/* A request-based call, whose buffers are pending until its request's completion or a flush. */
struct rma_operation {
    struct rma_target *target; /* NULL once it is complete */
    struct pending_buffer *pending_buffers;
    uint64_t issued;
    uint32_t first_record; /* a hint for pending_complete_call */
    bool is_orphan;        /* its request is gone */
    struct rma_operation *prev, *next;
};

/* Whether other ranks know of a lock that this one holds; see remote_locks.h. */
enum announcement { LOCK_NOT_FOLLOWED, LOCK_UNANNOUNCED, LOCK_ANNOUNCED };

/* One rank of a window, as this rank's target. The target ALL_TARGETS has what concerns them all:
 * the lock of MPI_Win_lock_all, and the buffers of a fence or start epoch. */
struct rma_target {
    struct rma_window *window;
    int rank;
    enum epoch epoch; /* by a lock or MPI_Win_start only */
    bool is_busy;     /* it is in the window's list of busy targets */
    bool is_active;   /* it is in rma_active_targets */
    bool has_lock;    /* so `lock` is valid */
    bool shares_lock; /* it is in the window's list of those that got a copy of the lock on all */
    enum announcement announcement;
    bool has_asked;            /* it remembers some of what is attached here */
    struct access_record lock; /* its own, or a copy of that of ALL_TARGETS */

    record_list pending;       /* accesses that are not complete at the target */
    uint32_t locally_complete; /* how many of the first of those are complete here */
    uint32_t first_joinable;   /* those before it must stay as they are */
    uint32_t done_count;
    bool is_shuffled; /* they are not in the order in which they were issued */
    struct origin_buffers origin_buffers;
    struct rma_operation *operations;

    record_list history;              /* complete accesses that the target has yet to judge */
    uint32_t history_kept;            /* how many of those survive when the history overflows */
    uint32_t history_before_complete; /* its length when MPI_Win_complete began */
    unsigned gaps_told;               /* see threads/gaps.h */
    struct rma_target *next, *next_busy, *next_sharing;
    struct rma_target *prev_active, *next_active, *prev_unannounced, *next_unannounced;
};

/* An epoch that is open towards a group, by MPI_Win_start or MPI_Win_post. */
struct group_epoch {
    const struct stack *opened_at; /* NULL if it is closed */
    int assertion;
    rank_list ranks;
    bool has_heard; /* from each of those ranks */
};

enum ordering {
    ORDER_READ_AFTER_READ = 1,
    ORDER_READ_AFTER_WRITE = 2,
    ORDER_WRITE_AFTER_READ = 4,
    ORDER_WRITE_AFTER_WRITE = 8,
    ORDER_ALL = 15,
};

enum allowed_ops { OPS_SAME, OPS_SAME_OR_NO_OP, OPS_ANY };

/* The info keys that change what a program may do. */
struct window_hints {
    bool no_locks;
    unsigned ordering; /* enum ordering */
    enum allowed_ops ops;
};

/* Changes the hints that `info` has, which may be MPI_INFO_NULL. Calls MPI, so takes no lock. */
void window_hints_read(MPI_Info info, struct window_hints *hints);

/* A lock that another rank has said it holds. */
struct remote_lock {
    int holder;
    int target; /* or ALL_TARGETS */
    enum epoch epoch;
};

enum { ALL_TARGETS = -1 };

struct window_shape {
    int64_t bytes, displacement_unit;
};

/* One rank's part of a shared window, at its addresses in this process. */
struct segment {
    int64_t low, high;
};

struct rma_window {
    struct window *window;
    uint64_t id;                /* the same on all its ranks */
    struct window_group *group; /* NULL if it is not checked across ranks */
    struct window_hints hints;
    bool no_rank_locks; /* every rank gave the hint no_locks */
    bool is_watched;    /* made by code whose loads and stores we see */
    bool was_queried;   /* by MPI_Win_shared_query, so the program may use other ranks' parts */
    struct window_shape *shapes;
    int shape_count;                 /* 1 if all ranks agree; 0 if the others' are unknown */
    struct attachments *attachments; /* of a dynamic window */
    struct segment *segments;        /* by rank, of a shared window whose loads and stores we see */

    uint32_t fence_count;
    bool fence_is_open;
    const struct stack *fence_at;      /* the last one */
    const struct stack *fence_work_at; /* the first access since */
    const struct stack *closed_at;     /* the call that last left no access epoch open */
    const struct function *closer;
    struct access_record noput_record; /* has a clock if the last fence asserted MPI_MODE_NOPUT */
    struct group_epoch access, exposure;
    struct access_record exposure_record;
    record_list delivered;         /* in the exposure epoch */
    struct clock *delivered_clock; /* of the origins that have completed */
    int lock_count;                /* by MPI_Win_lock or MPI_Win_lock_all */
    int null_lock_count;           /* of MPI_PROC_NULL */
    const struct stack *stored_at; /* a local update since the last synchronisation */
    bool has_synced_memory;        /* ever, by MPI_Win_sync */

    struct rma_target **targets; /* by rank, from ALL_TARGETS on; NULL until first used */
    struct rma_target *known_targets, *busy_targets, *sharing_targets;
    uint32_t pending_count, history_count;
    bool has_passive_history;
    enum backlog backlog;      /* follows from those three */
    bool has_lost_own_history; /* which matters only if other ranks lock it */
    VECTOR(struct remote_lock) remote_locks;
    uint64_t freed_at; /* the time at which MPI_Win_free began */
    bool is_freed;     /* so its memory may be gone */
    struct rma_window *prev, *next;
    struct interval_node span; /* of all its memory in this process; empty if there is none */
    UT_hash_handle by_id;      /* while it has a group */
};

/* Every live window. */
extern struct rma_window *rma_windows;
extern atomic_bool rma_windows_were_made;
/* Those that have memory in this process, by their spans. */
extern struct intervals rma_window_spans;
extern struct interval rma_windows_bounds; /* of all those spans */
/* The targets, of all windows, that an exchange of records may have work for. */
extern struct rma_target *rma_active_targets;

/* NULL if memory ran out. */
struct rma_window *rma_window_new(struct window *window);
/* Its history must be empty. */
void rma_window_free(struct rma_window *rma);
/* Starts or, with NULL, ends its being checked across ranks. Only then is it found by its id. */
void rma_window_set_group(struct rma_window *rma, struct window_group *group);
struct rma_window *rma_window_find(uint64_t id);
/* After its attachments or segments have changed. */
void rma_window_update_span(struct rma_window *rma);

void rma_window_set_backlog(struct rma_window *rma, enum backlog backlog);

/* After its counts of records, or has_passive_history, have changed. */
static inline void rma_window_update_backlog(struct rma_window *rma)
{
    uint32_t count = rma->history_count + rma->pending_count;
    enum backlog backlog = rma->has_passive_history || count >= BATCH_RECORDS ? BACKLOG_DUE
                           : count > 0                                        ? BACKLOG_SOME
                                                                              : BACKLOG_NONE;
    if (backlog != rma->backlog && rma->group)
        rma_window_set_backlog(rma, backlog);
}

struct rma_target *rma_target_new(struct rma_window *rma, int rank);
/* NULL if memory ran out. */
static inline struct rma_target *rma_target(struct rma_window *rma, int rank)
{
    return rma->targets[rank] ? rma->targets[rank] : rma_target_new(rma, rank);
}

void rma_target_add_active(struct rma_target *target);

/* When it gets records or a lock; or, for this rank itself, when the window is exposed, loses
 * history or has memory detached. */
static inline void rma_target_activate(struct rma_target *target)
{
    if (UNLIKELY(!target->is_active))
        rma_target_add_active(target);
}

/* Takes those that have none of that any more out of rma_active_targets. */
void rma_targets_drop_idle(void);

/* This one always exists, and so does ALL_TARGETS. */
static inline struct rma_target *rma_window_self(const struct rma_window *rma)
{
    return rma->targets[rma->window->rank];
}

static inline bool rma_target_is_self(const struct rma_target *target)
{
    return target->rank == target->window->window->rank;
}

/* What is added to an offset in the target's window to give a record's bounds. */
static inline int64_t rma_target_base(const struct rma_target *target)
{
    return rma_target_is_self(target) ? (intptr_t)target->window->window->base : 0;
}

/* The lock that this rank has taken by naming `rank`, which may be ALL_TARGETS; or NULL. */
static inline const struct access_record *rma_window_lock(const struct rma_window *rma, int rank)
{
    const struct rma_target *target = rma->targets[rank];
    return target && epoch_is_passive(target->epoch) ? &target->lock : NULL;
}

/* The epoch to which an access to this rank would belong. */
static inline enum epoch rma_window_epoch(const struct rma_window *rma, int rank)
{
    if (rma->targets[rank] && rma->targets[rank]->epoch != EPOCH_NONE)
        return rma->targets[rank]->epoch;
    if (rma->targets[ALL_TARGETS]->epoch != EPOCH_NONE)
        return EPOCH_SHARED;
    return rma->fence_is_open ? EPOCH_FENCE : EPOCH_NONE;
}

/* False, and `shape` stays as it is, if that rank's is unknown. */
static inline bool rma_window_shape(const struct rma_window *rma, int rank,
                                    struct window_shape *shape)
{
    if (rma->attachments)
        *shape = (struct window_shape){INT64_MAX, 1};
    else if (rma->shape_count > 0)
        *shape = rma->shapes[rma->shape_count == 1 ? 0 : rank];
    else if (rank == rma->window->rank)
        *shape = (struct window_shape){rma->window->bytes, rma->window->displacement_unit};
    else
        return false;
    return true;
}

static inline bool rma_windows_are_near(uintptr_t low, uintptr_t high)
{
    return low < rma_windows_bounds.high && rma_windows_bounds.low < high;
}

/* Is some of [low, high) this rank's memory in the window? */
bool rma_window_meets(const struct rma_window *rma, int64_t low, int64_t high);

/* The first window after `previous`, or the first of all, that has such memory; or NULL. */
struct rma_window *rma_window_holding(int64_t low, int64_t high, const struct rma_window *previous);

/* The world rank, or else the window's rank, for a finding. */
int rma_window_world_rank(const struct rma_window *rma, int rank);

enum window_message_kind {
    WINDOW_ASK_ATTACHED, /* how far is memory attached from `low` on? */
    WINDOW_ATTACHED,
    WINDOW_DETACHED,
    WINDOW_LOCK_HELD,
    WINDOW_LOCK_FREED,
};

/* A short message about a window, which a rank takes in whenever it serves its channel. */
struct window_message {
    uint64_t window_id;
    uint32_t kind;
    int32_t sender; /* a rank of the window */
    int64_t low, high;
    uint64_t question;
    int32_t target, epoch; /* of a lock */
};

/* Fills in the window and the sender. Call it without order_lock. */
void window_message_send(const struct rma_window *rma, int rank, struct window_message message);

void rma_note_out_of_memory(void);
