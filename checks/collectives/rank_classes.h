/* The members of a collective, sorted into classes by what they called and where. The description
 * is merged across ranks, and its size is bounded. */
#pragma once

#include "base/names.h"
#include "checks/report.h"
#include "state/transport/framing.h"

/* The ranks of a reordered communicator are scattered until the last merges join them. */
enum { MAX_CLASS_SPANS = 64 };

/* The buffer holds one chunk with the summary, and then one for each class. */
enum { SUMMARY_TAG, CLASS_TAG };

struct class_summary {
    struct phrase sent, expected; /* for a pair that disagrees on the data; else empty */
    int class_count;
    int unlisted_size; /* the ranks for whose classes there was no room */
};

struct rank_class {
    int size, span_count;
    struct rank_span {
        int first, last;
    } spans[MAX_CLASS_SPANS]; /* the lowest ranks; there may be more */
    struct phrase arguments;  /* what follows the function's name */
    uint64_t is_preferred;    /* as the place of the finding */
    int history_rank;         /* the member whose earlier collective calls follow `stack` */
    uint32_t history_size;
    struct chunk stack; /* tagged by the index of the function */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `class` is declared */
#define CLASS_EACH(class, classes)                                                                 \
    for (struct rank_class *class = NULL;                                                          \
         (class = (struct rank_class *)chunk_next_tagged(classes, CLASS_TAG, class));)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct class_summary *rank_classes_summary(const struct byte_buffer *classes)
{
    return (struct class_summary *)(classes->bytes + sizeof(struct chunk));
}

/* Replaces the buffer's contents with a class of one rank, and returns that class. */
struct rank_class *rank_classes_begin(struct byte_buffer *classes, int rank,
                                      const struct chunk *stack);
/* Gives that class a run of chunks, which may move it. */
void rank_classes_add_history(struct byte_buffer *classes, const struct byte_buffer *history);

static inline const void *rank_class_history(const struct rank_class *class)
{
    return (const char *)&class->stack + chunk_length(class->stack.size);
}

/* An exchange_merge. */
void rank_classes_merge(struct byte_buffer *into, const void *bytes, size_t size);

/* Whether two classes made the same call with the same arguments, if maybe at different sites. */
bool rank_class_is_like(const struct rank_class *a, const struct rank_class *b);
/* "rank 3" or "ranks 0-2, 5". */
struct phrase rank_class_describe(const struct rank_class *class);
