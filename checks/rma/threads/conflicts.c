/* Accesses of two of this rank's threads to the same bytes. */
#include "checks/rma/races/races.h"
#include "checks/rma/threads/parts.h"

enum { MAX_VISITS = 256, MAX_SUSPECTS = 4 };

/* The unified model lets a rank that calls MPI_Win_sync poll its window for a flag. */
static bool is_polling(const struct thread_access *plain, const struct thread_access *put)
{
    return plain->record.source == SOURCE_PROGRAM && put->record.source == SOURCE_TARGET &&
           epoch_is_passive(put->record.epoch) && put->window->has_synced_memory &&
           put->record.high - put->record.low <= FLAG_MAX_BYTES;
}

static bool conflict(const struct thread_access *a, const struct thread_access *b, int64_t *byte)
{
    const struct access_record *x = &a->record, *y = &b->record;
    if (a->space != b->space || (!record_writes(x) && !record_writes(y)) ||
        (x->source == SOURCE_PROGRAM && y->source == SOURCE_PROGRAM) || is_polling(a, b) ||
        is_polling(b, a))
        return false;
    if ((a->is_private || b->is_private) && a->moment.call.event.task != b->moment.call.event.task)
        return false;
    if (a->is_to_file && x->kind == y->kind && x->low == y->low && x->high == y->high &&
        a->checksum == b->checksum)
        return false;
    if (x->kind != RECORD_ATOMIC || y->kind != RECORD_ATOMIC)
        return records_intersect(x, y, byte);
    enum conflict kind = conflict_between(x, y, byte);
    return kind != CONFLICT_NONE && kind != CONFLICT_ORDERING;
}

static void check_against_log(const struct thread_access *access)
{
    unsigned visits = 0;
    int64_t byte;
    THREAD_LOG_EACH (earlier, access->space, access->record.low, access->record.high) {
        if (++visits > MAX_VISITS)
            return;
        if (!conflict(earlier, access, &byte))
            continue;
        struct missing_order missing = threads_find_missing_order(earlier, &access->moment);
        if (missing.evidence && conflict_report(earlier, access, byte, missing))
            return;
    }
}

/* It borrows the region's type. */
static bool describe_use(struct thread_access *access, const struct use_of_call *use,
                         const struct moment *moment)
{
    *access = (struct thread_access){.moment = *moment};
    access->record.stack = moment->call.stack;
    return record_describe_buffer(&access->record, use->region, use->kind == USE_WRITE);
}

/* The calls that are not one-sided have their buffers among the recent uses. */
static void check_against_uses(const struct thread_access *access)
{
    struct {
        struct thread_access use;
        int64_t byte;
    } suspects[MAX_SUSPECTS];
    unsigned count = 0;
    recent_lock();
    for (enum use_kind kind = record_writes(&access->record) ? USE_READ : USE_WRITE;
         kind <= USE_WRITE; kind++) {
        struct recent_search search =
            recent_search_memory(kind, access->record.low, access->record.high);
        RECENT_EACH (recent, search) {
            if (count < MAX_SUSPECTS && !recent->use.is_handle &&
                !moment_follows(&access->moment, recent->call) &&
                describe_use(&suspects[count].use, &recent->use,
                             &(struct moment){.call = *recent->call}) &&
                conflict(&suspects[count].use, access, &suspects[count].byte))
                record_retain(&suspects[count++].use.record);
        }
    }
    recent_unlock();
    bool is_reported = false;
    for (unsigned i = 0; i < count; i++) {
        const struct thread_access *use = &suspects[i].use;
        struct missing_order missing = threads_find_missing_order(use, &access->moment);
        is_reported = is_reported ||
                      (missing.evidence && conflict_report(use, access, suspects[i].byte, missing));
        record_release(&use->record);
    }
}

void conflicts_add(const struct thread_access *access)
{
    check_against_log(access);
    if (access->space == SPACE_OF_MEMORY && !access->is_private)
        check_against_uses(access);
    thread_log_add(access);
}

void conflicts_check_use(const struct use_of_call *use, const struct moment *moment)
{
    struct thread_access access;
    if (describe_use(&access, use, moment))
        check_against_log(&access);
}

/* The latest step that opened or closed an epoch on that rank; or a number before all steps. */
static uint64_t find_boundary(const struct rma_window *window, int rank)
{
    uint64_t number = window_step_count;
    const struct window_step *step;
    do
        step = window_step_at(--number);
    while (step && !window_step_acts_on(step, window, rank, STEP_OPENS | STEP_CLOSES));
    return number;
}

void conflicts_check_epoch_of(const struct thread_access *access)
{
    const struct window_step *step = window_step_at(find_boundary(access->window, access->rank));
    const char *evidence = step ? threads_lack_order(&step->moment.call, &access->moment) : NULL;
    if (evidence)
        conflict_report_epoch(&access->moment.call, &step->moment.call, step->effects, evidence);
}

void conflicts_check_closing(const struct window_step *step)
{
    uint64_t opened_at = find_boundary(step->window, step->rank);
    const struct thread_access *access;
    for (uint64_t age = 0; (access = thread_log_at(age)) && access->first_step >= opened_at + 1;
         age++) {
        if (!access->is_logged || access->record.source != SOURCE_TARGET ||
            !window_step_acts_on(step, access->window, access->rank, STEP_CLOSES))
            continue;
        const char *evidence = threads_lack_order(&access->moment.call, &step->moment);
        if (evidence) {
            conflict_report_epoch(&access->moment.call, &step->moment.call, step->effects,
                                  evidence);
            return;
        }
    }
}
