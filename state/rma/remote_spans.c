#include "state/rma/remote_spans.h"

#include "state/rma/attachments.h"
#include "state/transport/byte_buffer.h"
#include "state/transport/wait.h"

#include <utlist.h>

/* A target answers only while it is in an MPI call, so waiting is rationed. What the origin cannot
 * learn, the target checks later. */
static const double LONGEST_WAIT = 0.25, FIRST_ALLOWANCE = 0.5, SHARE_OF_RUN_TIME = 0.01;
static double first_asked_at, time_spent;

struct question {
    struct wait wait;
    uint64_t number;
    bool is_answered;
    int64_t end;
    struct question *next;
};

static struct question *questions;
static uint64_t question_count;

static bool is_known(const struct attachments *attachments, int rank, int64_t low, int64_t high)
{
    for (unsigned age = 1; age <= REMOTE_SPAN_COUNT; age++) {
        const struct remote_span *span =
            &attachments->remote[(attachments->next_remote - age) % REMOTE_SPAN_COUNT];
        if (span->rank == rank && span->low <= low && high <= span->high)
            return true;
    }
    return false;
}

/* Handlers run under peers_lock, as this does. */
static bool is_answered(struct wait *wait)
{
    return ((struct question *)wait)->is_answered;
}

bool remote_span_end(struct call *call, struct rma_window *rma, int rank, int64_t low, int64_t high,
                     int64_t *end)
{
    struct question question = {.wait = {.call = call, .is_over = is_answered}};
    lock_acquire(&rma_lock);
    if (is_known(rma->attachments, rank, low, high)) {
        lock_release(&rma_lock);
        *end = high;
        return true;
    }
    double asked_at = peers_clock();
    if (question_count == 0)
        first_asked_at = asked_at;
    double allowance =
        FIRST_ALLOWANCE + SHARE_OF_RUN_TIME * (asked_at - first_asked_at) - time_spent;
    question.number = ++question_count;
    if (allowance <= LONGEST_WAIT / 8) {
        lock_release(&rma_lock);
        return false;
    }
    LL_PREPEND(questions, &question);
    lock_release(&rma_lock);

    notice_send(
        rma, rank,
        (struct notice){
            .kind = NOTICE_SPAN_WANTED, .low = low, .high = high, .question = question.number});
    question.wait.time_limit = allowance < LONGEST_WAIT ? allowance : LONGEST_WAIT;
    wait_run(&question.wait);

    lock_acquire(&rma_lock);
    LL_DELETE(questions, &question);
    time_spent += peers_clock() - asked_at;
    lock_release(&rma_lock);
    *end = question.end;
    return question.is_answered;
}

void remote_spans_withdraw(struct rma_window *rma)
{
    struct byte_buffer askers = {0};
    lock_acquire(&rma_lock);
    for (struct rma_target *target = rma->known_targets; target; target = target->next) {
        if (target->has_asked)
            byte_buffer_append(&askers, &target->rank, sizeof target->rank);
        target->has_asked = false;
    }
    lock_release(&rma_lock);
    BYTE_BUFFER_EACH(int, rank, &askers)
    notice_send(rma, *rank, (struct notice){.kind = NOTICE_DETACHED});
    byte_buffer_free(&askers);
}

static bool answer_question(struct rma_window *rma, const struct notice *notice,
                            struct notice *answer)
{
    struct rma_target *asker = rma_target(rma, notice->sender);
    if (!asker)
        return false;
    asker->has_asked = true;
    *answer = *notice;
    answer->kind = NOTICE_SPAN;
    answer->sender = rma->window->rank;
    if (rma->attachments->is_incomplete)
        return true;
    answer->high = notice->low;
    const struct attachment *next;
    while (answer->high < notice->high &&
           (next = attachments_from(rma->attachments, answer->high)) && next->low <= answer->high) {
        answer->low = next->low < answer->low ? next->low : answer->low;
        answer->high = next->high;
    }
    return true;
}

bool remote_spans_take_notice(struct rma_window *rma, const struct notice *notice,
                              struct notice *answer)
{
    struct attachments *attachments = rma->attachments;
    if (notice->kind == NOTICE_SPAN_WANTED)
        return answer_question(rma, notice, answer);
    if (notice->kind == NOTICE_DETACHED) {
        for (unsigned i = 0; i < REMOTE_SPAN_COUNT; i++)
            if (attachments->remote[i].rank == notice->sender)
                attachments->remote[i] = (struct remote_span){0};
        return false;
    }
    attachments->remote[attachments->next_remote++ % REMOTE_SPAN_COUNT] =
        (struct remote_span){notice->sender, notice->low, notice->high};
    for (struct question *question = questions; question; question = question->next) {
        if (question->number == notice->question) {
            question->end = notice->high;
            question->is_answered = true;
        }
    }
    return false;
}
