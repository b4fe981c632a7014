#include "report/refusals.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/vector.h"

#include <pthread.h>

struct occurrence {
    struct repeat_counter *counter;
    pthread_t thread;
    bool is_truncation; /* which any thread may notice, before the call that fails for it */
};

struct held_finding {
    struct repeat_counter *counter;
    json_t *record;
};

static struct lock refusals_lock;
static VECTOR(struct occurrence) awaited;
static VECTOR(struct held_finding) held;

bool refusals_may_excuse(enum rule rule)
{
    const enum rule *rules = RULES(
        RULE_INVALID_HANDLE, RULE_FREED_HANDLE, RULE_UNCOMMITTED_DATATYPE, RULE_REQUEST_MISUSE,
        RULE_INVALID_ARGUMENT, RULE_INVALID_REDUCTION, RULE_INVALID_BUFFER, RULE_BUFFER_ALIAS,
        RULE_RMA_EPOCH, RULE_RMA_BOUNDS, RULE_TRUNCATION, RULE_MPI_ERROR);
    while (options.expect_errors && *rules != RULE_COUNT)
        if (*rules++ == rule)
            return true;
    return false;
}

bool refusals_await(struct repeat_counter *counter, enum rule rule)
{
    lock_acquire(&refusals_lock);
    bool is_noted = VECTOR_PUSH(
        &awaited, (struct occurrence){counter, pthread_self(), rule == RULE_TRUNCATION});
    lock_release(&refusals_lock);
    return is_noted;
}

bool refusals_hold_back(struct repeat_counter *counter, json_t *record)
{
    lock_acquire(&refusals_lock);
    bool is_held = VECTOR_PUSH(&held, (struct held_finding){counter, record});
    if (is_held)
        json_incref(record);
    lock_release(&refusals_lock);
    return is_held;
}

/* NULL if no more occurrences are settled by this outcome. */
static struct repeat_counter *take_occurrence(enum call_outcome outcome)
{
    VECTOR_EACH (item, &awaited) {
        if (outcome == CALL_IS_LAST ||
            (item->is_truncation ? outcome == CALL_TRUNCATED
                                 : pthread_equal(item->thread, pthread_self()))) {
            struct repeat_counter *counter = item->counter;
            *item = awaited.items[--awaited.count];
            return counter;
        }
    }
    return NULL;
}

static json_t *take_record(const struct repeat_counter *counter)
{
    VECTOR_EACH (item, &held) {
        if (item->counter == counter) {
            json_t *record = item->record;
            *item = held.items[--held.count];
            return record;
        }
    }
    return NULL;
}

json_t *refusals_settle(enum call_outcome outcome)
{
    json_t *record = NULL;
    lock_acquire(&refusals_lock);
    for (struct repeat_counter *counter; !record && (counter = take_occurrence(outcome));) {
        if (outcome == CALL_REFUSED || outcome == CALL_TRUNCATED)
            repeats_log_refusal(counter);
        else
            record = take_record(counter);
    }
    lock_release(&refusals_lock);
    return record;
}
