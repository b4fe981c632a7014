/* A record describes one access to window memory, or one lock or exposure epoch. */
#pragma once

#include "base/vector.h"
#include "state/datatype/region.h"
#include "state/order/actor.h"
#include "symbols/stack.h"

/* The time of something that has not happened yet. */
#define TIME_NEVER UINT64_MAX
/* The end of a write in an epoch of MPI_Win_start, which its origin cannot know. */
#define TIME_AT_TARGETS_WAIT (TIME_NEVER - 1)

enum record_kind {
    RECORD_READ,
    RECORD_WRITE,
    RECORD_ATOMIC,
    /* These have no bytes. */
    RECORD_LOCK,
    RECORD_EXPOSURE,
    RECORD_NOPUT_FENCE,
};

enum record_source {
    SOURCE_TARGET,  /* the target side of an RMA call */
    SOURCE_BUFFER,  /* an origin or result buffer that lies in a window */
    SOURCE_PROGRAM, /* a load or store */
};

enum epoch { EPOCH_NONE, EPOCH_FENCE, EPOCH_START, EPOCH_SHARED, EPOCH_EXCLUSIVE };

/* The other operations follow, numbered alike on all ranks. */
enum atomic_op { ATOMIC_NO_OP, ATOMIC_REPLACE, ATOMIC_SWAP_IF_EQUAL, ATOMIC_UNKNOWN, ATOMIC_FIRST };

/* A larger write is data, which no program polls, and so is a longer run of loads. */
enum { FLAG_MAX_BYTES = 16, FLAG_ARRAY_MAX_BYTES = 1024 };

struct access_record {
    /* Addresses if this rank is the target, else offsets in the target's window. */
    int64_t low, high;
    int64_t count;
    const struct datatype *type; /* retained; NULL if [low, high) says it all */
    const struct stack *stack;
    struct rma_window *window;
    struct clock *clock;   /* what it follows; NULL if no other rank will see the record */
    uint64_t issued, done; /* times of the origin's process actor */
    uint32_t fence;        /* how many fences came before */
    int32_t origin;        /* a world rank */
    uint16_t function;     /* an index in `functions` */
    uint8_t kind, source, epoch, op;
    bool fetches : 1;
    bool is_nocheck : 1;
    bool is_sampled : 1;     /* a load or store that hit a watchpoint; most others are unseen */
    bool may_poll : 1;       /* such an access, which may be that of a flag */
    bool pays_for_clock : 1; /* the history counts its clock's memory with this record */
    bool is_carried : 1;     /* its target has judged it before */
    uint8_t gap;             /* see threads/gaps.h */
};

typedef VECTOR(struct access_record) record_list;

/* `time` is that of its start or its end. */
static inline struct stamp record_stamp(const struct access_record *record, uint64_t time)
{
    return (struct stamp){record->origin, time};
}

static inline bool record_writes(const struct access_record *record)
{
    return record->kind == RECORD_WRITE ||
           (record->kind == RECORD_ATOMIC && record->op != ATOMIC_NO_OP);
}

static inline bool record_has_bytes(const struct access_record *record)
{
    return record->kind <= RECORD_ATOMIC;
}

static inline bool record_is_run(const struct access_record *record)
{
    return !record->type ||
           region_is_run((struct region){.count = record->count, .type = record->type});
}

static inline bool epoch_is_passive(enum epoch epoch)
{
    return epoch >= EPOCH_SHARED;
}

/* Are they the same access or epoch, apart from when they were made? */
static inline bool records_are_alike(const struct access_record *a, const struct access_record *b)
{
    return a->low == b->low && a->high == b->high && a->stack == b->stack && a->type == b->type &&
           a->count == b->count && a->window == b->window && a->origin == b->origin &&
           a->kind == b->kind && a->source == b->source && a->epoch == b->epoch && a->op == b->op &&
           a->fetches == b->fetches && a->is_nocheck == b->is_nocheck;
}

/* Makes it the record of an MPI call's buffer, which borrows the type. False if that is empty. */
bool record_describe_buffer(struct access_record *record, struct region region, bool is_written);
struct region record_region(const struct access_record *record);
/* Gives the lowest byte that both touch. */
bool records_intersect(const struct access_record *a, const struct access_record *b,
                       int64_t *first);

/* A record owns a reference to its type and its clock. */
static inline void record_retain(const struct access_record *record)
{
    datatype_retain(record->type);
    clock_retain(record->clock);
}

static inline void record_release(const struct access_record *record)
{
    datatype_release(record->type);
    clock_release(record->clock);
}

/* Adds a copy with references of its own. False if memory ran out. */
bool records_add_copy(record_list *records, const struct access_record *record);
/* An empty list gives up its memory, if that is much. */
static inline void records_trim(record_list *records)
{
    enum { KEPT_CAPACITY = 512 };
    if (UNLIKELY(records->capacity > KEPT_CAPACITY) && records->count == 0)
        VECTOR_FREE(records);
}

/* Releases the items from `count` on. */
void records_truncate(record_list *records, size_t count);
void records_free(record_list *records);
