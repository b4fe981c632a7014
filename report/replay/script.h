/* The outcomes that one rank of a replay is to have. They are read all at once, since a record
 * tells what a nonblocking receive got only long after it was posted. */
#pragma once

#include "report/record/reader.h"
#include "report/replay/outcome.h"
#include "report/replay/plan.h"

/* What a step asks for. A step that finds requests has their number as its `source`. */
struct step_call {
    enum step_form form;
    int source, tag;
    uint32_t communicator; /* a hash, which only helps to tell threads apart */
};

struct outcome {
    uint64_t number; /* among its thread's steps; of a cancel, among its nonblocking receives */
    struct step_call asked;
    uint32_t site;
    bool is_matched, is_changed, is_cancelled;
    int source, tag; /* of its message */
    int index;       /* of the request that it found; each further one has an outcome of its own */
};

typedef VECTOR(struct outcome) outcome_list;

struct script_thread {
    outcome_list steps; /* in order; the steps that are missing are polls that found nothing */
    outcome_list cancels;
    uint64_t step_count;
    uint64_t last_asked; /* from here on they are the caller's */
    size_t next_step;
    bool is_taken;
};

struct script {
    VECTOR(struct script_thread) threads; /* from thread 1 on */
    VECTOR(char *) sites;
    uint32_t start_site;
    bool is_whole; /* so a program that makes more steps has left the record */
};

/* Reads the rest of a record. `plan` may be NULL. False if the reader has met a problem. */
bool script_read(struct script *script, struct record_reader *reader, const replay_plan *plan);

/* NULL if there is none with that number. */
struct outcome *outcome_find(const outcome_list *list, uint64_t number);

/* "MPI_Recv at halo.c:52" */
const char *script_site(const struct script *script, uint32_t site);

/* False, with the cause printed, if --record names the folder that --replay reads. */
bool script_is_safe(void);
