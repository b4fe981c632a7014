#include "cli/explore/execution.h"

#include "base/hashing.h"
#include "cli/diff/run.h"

#include <sys/param.h>
#include <unistd.h>

/* Above this size, a library may hold a send up until its receive is posted. */
enum { EAGER_BYTES = 256 };

/* Of one of a rank's events. */
struct event_place {
    uint64_t position;
    uint64_t decided_at; /* of the probe, test or any-wait that it tells of; else the same */
    uint64_t step;       /* of the start of a wildcard receive */
};

struct reading {
    struct rank_execution *own;
    uint64_t position;
    uint64_t posted_at, found_at, found_step; /* the latest of each */
    VECTOR(struct event_place) events;
    size_t first_unposted; /* of the events of the call in progress */
    VECTOR(uint64_t) last_steps;
};

struct loading {
    struct execution *execution;
    struct reading *ranks;
};

static uint64_t *last_step_of(struct reading *reading, unsigned thread)
{
    for (unsigned count; (count = reading->last_steps.count) <= (uint16_t)thread;)
        MUST_PUSH(&reading->last_steps, step_base(count));
    return &reading->last_steps.items[(uint16_t)thread];
}

static void add_posted(struct reading *reading, const struct rank *rank,
                       const struct record_entry *entry)
{
    const int64_t *values = entry->outcome.values;
    uint64_t step = entry->outcome.step;
    reading->own->has_threads |= step_thread(step) > 1;
    reading->posted_at = reading->position;
    while (values[0] == FORM_RECEIVE && reading->first_unposted < rank->events.count) {
        size_t event = reading->first_unposted++;
        const struct operation *operation = event_operation(rank, rank->events.items[event]);
        if (operation->kind == RECORDED_RECEIVE && operation->start.flags & RECORDED_WILDCARD) {
            reading->events.items[event].step = step;
            break;
        }
    }
    if (values[1] == RECORDED_ANY || values[2] == RECORDED_ANY)
        MUST_PUSH(&reading->own->wildcards,
                  (struct wildcard){step, reading->position,
                                    .site = hash_text(0, rank_site(rank, entry->outcome.site))});
}

static void add_outcome(struct execution *execution, struct reading *reading,
                        const struct rank *rank, const struct record_entry *entry)
{
    const int64_t *values = entry->outcome.values;
    uint64_t step = entry->outcome.step;
    int64_t kind = entry->outcome.kind;
    struct wildcard *wildcard =
        kind == OUTCOME_MATCHED ? execution_find_wildcard(reading->own, step) : NULL;
    if (kind == OUTCOME_POSTED || kind == OUTCOME_FOUND)
        *last_step_of(reading, step_thread(step)) = step;
    if (kind == OUTCOME_POSTED) {
        add_posted(reading, rank, entry);
    } else if (wildcard) {
        wildcard->is_matched = true;
        wildcard->source = (int)values[0];
        wildcard->tag = (int)values[1];
    } else if (kind == OUTCOME_FOUND && step != reading->found_step) {
        reading->found_step = step;
        reading->found_at = reading->position;
    } else if (kind == OUTCOME_RACE) {
        MUST_PUSH(&reading->own->races,
                  (struct race){step, (int)values[0], (int)values[1], values[2]});
    }
    execution->has_changed |= kind == OUTCOME_MATCHED && values[2];
    execution->has_left |= kind == OUTCOME_LEFT;
}

static void add_event(struct reading *reading, const struct record_entry *entry)
{
    struct event_place place = {reading->position, .decided_at = reading->position};
    if (entry->kind == RECORD_START && entry->start.operation == RECORDED_PROBE)
        place.decided_at = reading->posted_at;
    if (entry->kind == RECORD_RESULT && entry->result.flags & RECORDED_BY_CHANCE &&
        reading->found_step)
        place.decided_at = reading->found_at;
    MUST_PUSH(&reading->events, place);
    if (entry->kind == RECORD_RESULT)
        reading->first_unposted = reading->events.count;
}

static void visit(const struct run *run, const struct rank *rank, const struct record_entry *entry,
                  void *context)
{
    struct loading *loading = context;
    struct execution *execution = loading->execution;
    if (!loading->ranks) {
        loading->ranks = exit_if_null(calloc(run->size, sizeof *loading->ranks));
        while ((int)execution->ranks.count < run->size)
            MUST_PUSH(&execution->ranks, (struct rank_execution){0});
    }
    struct reading *reading = &loading->ranks[rank->number];
    reading->own = &execution->ranks.items[rank->number];
    if (rank->events.count > reading->events.count) {
        add_event(reading, entry);
    } else if (entry->kind == RECORD_OUTCOME) {
        add_outcome(execution, reading, rank, entry);
    } else if (entry->kind == RECORD_POLLS) {
        uint64_t *last = last_step_of(reading, entry->thread);
        MUST_PUSH(&reading->own->polls,
                  (struct failed_polls){*last + 1, entry->polls.count, reading->position});
        *last += entry->polls.count;
    }
    reading->position++;
}

/* Whether a receive that was posted while this wildcard was pending got a message that fits it. */
static bool has_rival(const struct rank *rank, const struct operation *wildcard)
{
    enum { OPERATIONS_SEARCHED = 256 };
    const struct operation *end = rank->operations.items + rank->operations.count;
    for (const struct operation *later = wildcard + 1;
         later < end && later - wildcard <= OPERATIONS_SEARCHED &&
         later->start.position < wildcard->result.position;
         later++)
        if (later->kind == RECORDED_RECEIVE && later->object == wildcard->object &&
            (wildcard->tag == RECORDED_ANY || wildcard->tag == later->result_tag))
            return true;
    return false;
}

static struct participant participant_of(const struct rank *rank, const struct operation *operation,
                                         const struct event_place *places)
{
    const struct event_place *start = &places[operation->start.position];
    const struct event_place *result =
        operation->has_result ? &places[operation->result.position] : NULL;
    struct participant participant = {operation->match,
                                      rank->number,
                                      start->position,
                                      start->position,
                                      result ? result->decided_at : start->position + 1,
                                      start->step};
    if (operation->kind == RECORDED_RECEIVE) {
        participant.acts_at = result ? result->position : NO_POSITION;
        if (operation->probe)
            participant.waits_at =
                places[operation_chooser(rank, operation)->start.position].decided_at;
        else if (!result)
            participant.waits_at = NO_POSITION;
        else if (start->step && has_rival(rank, operation))
            participant.waits_at = start->position; /* if it were free, it could take that one */
    } else if (operation->kind == RECORDED_SEND &&
               !(operation->start.flags & RECORDED_SYNCHRONOUS) &&
               !(result && operation->start.bytes > EAGER_BYTES)) {
        participant.waits_at = NO_POSITION;
    }
    return participant;
}

static int compare_participants(const void *a, const void *b)
{
    const struct participant *left = a, *right = b;
    return (left->match > right->match) - (left->match < right->match);
}

static int compare_steps(const void *step, const void *wildcard)
{
    uint64_t left = *(const uint64_t *)step, right = ((const struct wildcard *)wildcard)->step;
    return (left > right) - (left < right);
}

struct wildcard *execution_find_wildcard(const struct rank_execution *rank, uint64_t step)
{
    struct wildcard *wildcards = rank->wildcards.items;
    size_t count = rank->wildcards.count;
    struct wildcard *found =
        count ? bsearch(&step, wildcards, count, sizeof *wildcards, compare_steps) : NULL;
    /* Steps grow with positions, unless several threads take them. */
    for (size_t index = rank->has_threads ? count : 0; !found && index-- > 0;)
        if (wildcards[index].step == step)
            found = &wildcards[index];
    return found;
}

bool execution_read(struct execution *execution, const char *folder, int job)
{
    struct run run = {0};
    struct loading loading = {.execution = execution};
    *execution = (struct execution){.job = job};
    bool is_read = access(record_path(folder, job, 0).text, F_OK) == 0 &&
                   run_load_visiting(&run, folder, job, visit, &loading) && loading.ranks;
    if (is_read)
        run_find_times(&run);
    for (int number = 0; loading.ranks && number < run.size; number++) {
        struct reading *reading = &loading.ranks[number];
        const struct rank *rank = &run.ranks[number];
        VECTOR_EACH (operation, &rank->operations)
            if (operation->match)
                MUST_PUSH(&execution->participants,
                          participant_of(rank, operation, reading->events.items));
        VECTOR_FREE(&reading->events);
        VECTOR_FREE(&reading->last_steps);
    }
    VECTOR_SORT(&execution->participants, compare_participants);
    free(loading.ranks);
    run_free(&run);
    if (!is_read)
        execution_free(execution);
    return is_read;
}

void execution_free(struct execution *execution)
{
    VECTOR_EACH (rank, &execution->ranks) {
        VECTOR_FREE(&rank->wildcards);
        VECTOR_FREE(&rank->polls);
        VECTOR_FREE(&rank->races);
    }
    VECTOR_FREE(&execution->ranks);
    VECTOR_FREE(&execution->participants);
}
