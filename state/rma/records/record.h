/* One access to window memory, or one stretch of time that matters to a window. */
#pragma once

#include "state/datatype/region.h"
#include "state/rma/order/ticks.h"
#include "symbols/stack.h"

/* What an access is known to follow. Shared by the records that start from it. */
struct view {
    unsigned references;
    bool is_widened;
    uint64_t *widest; /* see checks/rma/races/order.c; or NULL */
    uint64_t ticks[];
};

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
    struct view *view;     /* NULL if no other rank will see the record */
    uint64_t issued, done; /* in the origin's ticks */
    uint32_t fence;        /* how many fences came before */
    int32_t origin;        /* a world rank */
    uint16_t function;     /* an index in `functions` */
    uint8_t kind, source, epoch, op;
    bool fetches : 1;
    bool is_nocheck : 1;
};

struct records {
    struct access_record *items;
    uint32_t count, capacity;
};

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

/* Are they the same access, or stretch, apart from when they were made? */
static inline bool records_are_alike(const struct access_record *a, const struct access_record *b)
{
    return a->low == b->low && a->high == b->high && a->stack == b->stack && a->type == b->type &&
           a->count == b->count && a->window == b->window && a->origin == b->origin &&
           a->kind == b->kind && a->source == b->source && a->epoch == b->epoch && a->op == b->op &&
           a->fetches == b->fetches && a->is_nocheck == b->is_nocheck;
}

struct region record_region(const struct access_record *record);
/* Gives the lowest byte that both touch. */
bool records_intersect(const struct access_record *a, const struct access_record *b,
                       int64_t *first);

/* A record owns a reference to its type and its view. */
void record_retain(const struct access_record *record);
void record_release(const struct access_record *record);

bool records_grow(struct records *records);
/* The new last item, unwritten. NULL if memory ran out. */
static inline struct access_record *records_extend(struct records *records)
{
    if (records->count == records->capacity && !records_grow(records))
        return NULL;
    return &records->items[records->count++];
}
/* Releases the items from `count` on. */
void records_truncate(struct records *records, uint32_t count);
/* Empties the list without releasing its items, which have moved. */
void records_forget(struct records *records);
void records_free(struct records *records);

/* With one reference. NULL if memory ran out. */
struct view *view_new(const uint64_t *ticks, unsigned slot_count);
void view_release(struct view *view);
