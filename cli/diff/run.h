/* One job of a record, in memory. */
#pragma once

#include "base/must_push.h"
#include "report/record/reader.h"

/* A send, a receive, a collective or an access, from its start to its result. */
struct operation {
    uint8_t kind; /* enum record_operation */
    bool has_result;
    bool is_ignored;   /* the user has asked that its data be left out */
    bool is_reordered; /* `rival` took another message, or completed in its place */
    unsigned thread;
    int peer, source, result_tag;
    int64_t object, tag;
    struct step {
        uint32_t site, flags;
        uint32_t position; /* among its rank's events */
        uint32_t time;     /* greater than that of every step that happens before it */
        int64_t bytes, hash;
    } start, result;
    int64_t members_hash;   /* of its start */
    uint32_t probe;         /* 1 + the index of the probe that found a receive's message, or 0 */
    uint32_t match;         /* the same for all parts of a message or collective; or 0 */
    bool has_unknown_input; /* its result depends on data that the record lacks */
    bool has_excused_input; /* its input differs, but in a way that does not count */

    /* In the other run. */
    struct operation *partner; /* the same message, collective or access */
    struct operation *rival;   /* the same wildcard, or what completed at the same turn */
};

struct event {
    uint32_t operation : 31, is_result : 1;
};

struct rank {
    int number;
    enum record_state state;
    bool has_threads;
    VECTOR(struct operation) operations;
    VECTOR(struct event) events;
    VECTOR(char *) sites; /* their texts, by number */
};

struct run {
    const char *folder;
    char library[128];
    int size;
    struct rank *ranks;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `rank` is declared */
#define RUN_EACH_RANK(rank, run)                                                                   \
    for (struct rank *rank = (run)->ranks; rank && rank < (run)->ranks + (run)->size; rank++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These print the cause and return 0 or false if the record cannot be used. */
int run_count_jobs(const char *folder);
bool run_load(struct run *run, const char *folder, int job);
void run_free(struct run *run);

/* run_load, which also shows each entry to `visit`, once it is part of the rank. */
typedef void entry_visitor(const struct run *run, const struct rank *rank,
                           const struct record_entry *entry, void *context);
bool run_load_visiting(struct run *run, const char *folder, int job, entry_visitor *visit,
                       void *context);

/* Sets the times of all steps, and what is known of the inputs of each result. */
void run_find_times(struct run *run);

/* Never NULL. */
const char *rank_site(const struct rank *rank, uint32_t number);

static inline struct operation *event_operation(const struct rank *rank, struct event event)
{
    return &rank->operations.items[event.operation];
}

/* The probe that chose its message, or else itself. */
static inline const struct operation *operation_chooser(const struct rank *rank,
                                                        const struct operation *operation)
{
    return operation->probe ? &rank->operations.items[operation->probe - 1] : operation;
}

/* Whether it stands for a message, a collective or an access. A probe does not, nor a receive that
 * was cancelled, nor a wildcard that never matched. */
static inline bool operation_takes_place(const struct operation *operation)
{
    return operation->kind != RECORDED_PROBE && !(operation->result.flags & RECORDED_CANCELLED) &&
           (operation->kind != RECORDED_RECEIVE ||
            (operation->source >= 0 && operation->result_tag >= 0));
}
