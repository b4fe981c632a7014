#include "checks/rma/remote_attachments.h"

#include "checks/wait.h"
#include "state/rma/attachments.h"

#include <sys/param.h>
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
    for (unsigned age = 1; age <= REMOTE_ATTACHMENT_COUNT; age++) {
        const struct remote_attachment *span =
            &attachments->remote[(attachments->next_remote - age) % REMOTE_ATTACHMENT_COUNT];
        if (span->rank == rank && span->low <= low && high <= span->high)
            return true;
    }
    return false;
}

/* This runs under peers_lock, as does the handler that sets it. */
static bool is_answered(struct wait *wait)
{
    return ((struct question *)wait)->is_answered;
}

bool remote_attachments_end(struct call *call, struct rma_window *rma, int rank, int64_t low,
                            int64_t high, int64_t *end)
{
    struct question question = {.wait = {.call = call, .is_over = is_answered}};
    lock_acquire(&order_lock);
    if (is_known(rma->attachments, rank, low, high)) {
        lock_release(&order_lock);
        *end = high;
        return true;
    }
    double asked_at = seconds_now();
    if (question_count == 0)
        first_asked_at = asked_at;
    double allowance =
        FIRST_ALLOWANCE + SHARE_OF_RUN_TIME * (asked_at - first_asked_at) - time_spent;
    question.number = ++question_count;
    if (allowance <= LONGEST_WAIT / 8) {
        lock_release(&order_lock);
        return false;
    }
    LL_PREPEND(questions, &question);
    lock_release(&order_lock);

    window_message_send(
        rma, rank,
        (struct window_message){
            .kind = WINDOW_ASK_ATTACHED, .low = low, .high = high, .question = question.number});
    question.wait.time_limit = MIN(allowance, LONGEST_WAIT);
    wait_run(&question.wait);

    lock_acquire(&order_lock);
    LL_DELETE(questions, &question);
    time_spent += seconds_now() - asked_at;
    lock_release(&order_lock);
    *end = question.end;
    return question.is_answered;
}

void remote_attachments_withdraw(struct rma_window *rma)
{
    rank_list askers = {0};
    lock_acquire(&order_lock);
    for (struct rma_target *target = rma->known_targets; target; target = target->next) {
        if (target->has_asked)
            PEERS_INSIST(VECTOR_PUSH(&askers, target->rank));
        target->has_asked = false;
    }
    lock_release(&order_lock);
    VECTOR_EACH (rank, &askers)
        window_message_send(rma, *rank, (struct window_message){.kind = WINDOW_DETACHED});
    VECTOR_FREE(&askers);
}

static bool answer_question(struct rma_window *rma, const struct window_message *message,
                            struct window_message *answer)
{
    struct rma_target *asker = rma_target(rma, message->sender);
    if (!asker)
        return false;
    asker->has_asked = true;
    *answer = *message;
    answer->kind = WINDOW_ATTACHED;
    answer->sender = rma->window->rank;
    if (rma->attachments->is_incomplete)
        return true;
    answer->high = message->low;
    const struct attachment *next;
    while (answer->high < message->high &&
           (next = attachments_from(rma->attachments, answer->high)) && next->low <= answer->high) {
        answer->low = MIN(next->low, answer->low);
        answer->high = next->high;
    }
    return true;
}

bool remote_attachments_receive(struct rma_window *rma, const struct window_message *message,
                                struct window_message *answer)
{
    struct attachments *attachments = rma->attachments;
    if (message->kind == WINDOW_ASK_ATTACHED)
        return answer_question(rma, message, answer);
    if (message->kind == WINDOW_DETACHED) {
        for (unsigned i = 0; i < REMOTE_ATTACHMENT_COUNT; i++)
            if (attachments->remote[i].rank == message->sender)
                attachments->remote[i] = (struct remote_attachment){0};
        return false;
    }
    attachments->remote[attachments->next_remote++ % REMOTE_ATTACHMENT_COUNT] =
        (struct remote_attachment){message->sender, message->low, message->high};
    for (struct question *question = questions; question; question = question->next) {
        if (question->number == message->question) {
            question->end = message->high;
            question->is_answered = true;
        }
    }
    return false;
}
