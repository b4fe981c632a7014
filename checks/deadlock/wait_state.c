/* Answers the ranks that ask whether this one is blocked, and by whom. */
#include "checks/deadlock/deadlock.h"
#include "checks/deadlock/operations.h"
#include "checks/deadlock/proof.h"
#include "report/rank.h"
#include "state/messages/posted.h"
#include "state/replay/step.h"
#include "state/thread.h"
#include "state/transport/stack_dictionary.h"

enum { MAX_CALLS_DESCRIBED = 8, MAX_WITNESSES = 8 };

static const double CONFIRMATION_DELAY = 0.1, SHORTEST_BLOCK = 0.3;
/* A timer may put a proof off for this long. A profiler's timer must not do so for ever. */
static const double TIMER_GRACE = 10;
static const double RESERVED_TIME = 0.8, FINAL_RESERVED_TIME = 2;

struct asked {
    int asker;
    struct question question;
};

bool deadlock_is_finalizing;
static VECTOR(struct asked) questions;

void wait_state_on_question(int sender, const void *bytes, size_t size)
{
    (void)size;
    PEERS_PUSH(&questions, (struct asked){sender, *(const struct question *)bytes});
}

/* One attempt at a proof covers all that this rank waits for, so others that reach it give way. */
static bool reserve_for(const struct asked *asked, double now)
{
    static struct asked holder;
    static double until;
    if (now < until && holder.asker != asked->asker &&
        (holder.question.is_final || peers_precedes(holder.asker, asked->asker)))
        return false;
    holder = *asked;
    until = now + (holder.question.is_final ? FINAL_RESERVED_TIME : RESERVED_TIME);
    return true;
}

void wait_state_add_call(struct wait_edges *edges, const struct call *call, enum wait_manner manner,
                         double seconds)
{
    struct blocked_call head = {edges->alternative, manner,
                                call->function->flags & FUNCTION_COLLECTIVE ||
                                    call_is(call, FN_Finalize),
                                call->thread->number, .seconds = seconds};
    size_t begin = chunk_begin(&edges->chunks, STATE_CALL);
    byte_buffer_append(&edges->chunks, &head, offsetof(struct blocked_call, stack));
    /* Not call_stack, since the call may be another thread's. */
    stack_dictionary_write(&edges->chunks, call->function - functions,
                           call->stack ?: stack_intern(&call->return_address, 1), STACK_IN_FULL);
    chunk_end(&edges->chunks, begin);
    operations_list_awaited(&edges->chunks, call);
}

void wait_state_append(struct wait_edges *edges, const struct byte_buffer *state)
{
    uint32_t first = edges->alternative;
    size_t begin = edges->chunks.size;
    byte_buffer_append(&edges->chunks, state->bytes, state->size);
    CHUNK_EACH (chunk, edges->chunks.bytes + begin, state->size) {
        uint32_t *number =
            chunk->tag == STATE_EDGE   ? &((struct wait_edge *)chunk->bytes)->alternative
            : chunk->tag == STATE_CALL ? &((struct blocked_call *)chunk->bytes)->first_alternative
                                       : NULL;
        if (number && (*number += first) >= edges->alternative)
            edges->alternative = *number + 1;
    }
}

/* Each thread's wait is an alternative, since the rank can go on as soon as any of them can. */
static void list_waits(struct wait_edges *edges, int calls_to_describe)
{
    for (struct wait *wait = wait_list; wait; wait = wait->next) {
        if (wait != wait_list)
            wait_edges_add_alternative(edges);
        if (wait->call && calls_to_describe-- > 0)
            wait_state_add_call(edges, wait->call, MANNER_WAITING,
                                seconds_now() - wait->started_at);
        if (wait->list_wait_edges && !wait->time_limit)
            wait->list_wait_edges(wait, edges);
    }
}

void wait_state_add_unreceived(struct byte_buffer *state)
{
    for (const struct peer *peer = peer_list; peer; peer = peer->next) {
        struct message_run run = {.sender = peer->rank};
        for (struct arrival *arrival = peer->messages.arrivals; arrival; arrival = arrival->next) {
            run.first = run.first ? run.first : arrival->number;
            run.last = arrival->number;
            if (!arrival->next || arrival->next->number != run.last + 1) {
                chunk_append(state, STATE_UNRECEIVED, &run, sizeof run);
                run.first = 0;
            }
        }
    }
}

static void list_peers(struct byte_buffer *state)
{
    int witnesses = 0;
    for (const struct peer *peer = peer_list; peer; peer = peer->next) {
        if (peer->channel.is_confirming)
            chunk_append(state, STATE_UNCONFIRMED, &peer->rank, sizeof peer->rank);
        if (peer->messages.sent_count && witnesses++ < MAX_WITNESSES)
            chunk_append(state, STATE_SENT_TO, &peer->rank, sizeof peer->rank);
    }
}

bool wait_state_write(struct wait_edges *edges, bool is_described, uint64_t *activity)
{
    bool threads_may_send = peers_allow_threads && !deadlock_is_finalizing;
    bool may_go_on = wakeups_timer_is_due(blocked_since() + TIMER_GRACE - seconds_now()) ||
                     (threads_may_send && !wakeups_threads_are_parked(activity)) ||
                     posted_any_is_receiving() || replay_awaited_count;
    if (may_go_on && !is_described)
        return false;
    list_waits(edges, is_described ? MAX_CALLS_DESCRIBED : 0);
    bool is_blocked = !may_go_on && wait_edges_are_binding(edges);
    if (is_blocked) {
        channel_confirm();
        list_peers(&edges->chunks);
        wait_state_add_unreceived(&edges->chunks);
        *activity = hash_pair(channel_activity + wait_activity, *activity);
    }
    if (is_described) {
        operations_list_requests(&edges->chunks);
        operations_list_messages(&edges->chunks);
    }
    return is_blocked;
}

static void answer(const struct asked *asked, bool has_waited, double now)
{
    struct answer header = {.serial = asked->question.serial, .kind = ANSWER_RUNNING};
    struct wait_edges edges = {0};
    if (asked->question.is_for_witness) {
        header.kind = ANSWER_WITNESS;
        operations_list_messages(&edges.chunks);
    } else if (has_waited &&
               wait_state_write(&edges, asked->question.wants_description, &header.activity)) {
        header.kind = reserve_for(asked, now) ? ANSWER_BLOCKED : ANSWER_GIVE_WAY;
    }
    if (header.kind == ANSWER_BLOCKED && asked->question.is_final)
        rank_flush(); /* the asker may end the job */
    struct byte_buffer message = {0};
    byte_buffer_append(&message, &header, sizeof header);
    if (header.kind >= ANSWER_BLOCKED)
        byte_buffer_append(&message, edges.chunks.bytes, edges.chunks.size);
    channel_send_and_free(asked->asker, TOPIC_ANSWER, &message);
    byte_buffer_free(&edges.chunks);
}

void wait_state_answer(const struct wait *wait, double now)
{
    static double confirmed_at;
    double waited = wait ? now - blocked_since() : 0;
    if (waited > CONFIRMATION_DELAY && now - confirmed_at > CONFIRMATION_DELAY) {
        channel_confirm();
        confirmed_at = now;
    }
    VECTOR_EACH (asked, &questions)
        answer(asked, waited > SHORTEST_BLOCK, now);
    questions.count = 0;
}
