/* Answers the ranks that ask whether this one is blocked, and by whom. */
#include "checks/deadlock/deadlock.h"
#include "checks/deadlock/proof.h"
#include "checks/messages/messages.h"
#include "report/rank.h"
#include "state/messages/posted.h"

enum { MAX_CALLS_DESCRIBED = 8, MAX_NEAR_MISSES = 3 };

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

/* Each thread's wait is an alternative, since the rank can go on as soon as any of them can. */
static void list_waits(struct wait_edges *edges, int calls_to_describe)
{
    for (struct wait *wait = wait_list; wait; wait = wait->next) {
        if (wait != wait_list)
            wait_edges_add_alternative(edges);
        if (!wait->list_wait_edges || wait->time_limit)
            continue;
        if (calls_to_describe-- > 0) {
            size_t begin = chunk_begin(&edges->chunks, STATE_CALL);
            byte_buffer_append(&edges->chunks, &(uint64_t){edges->alternative}, sizeof(uint64_t));
            /* Not call_stack, since the call may be another thread's. */
            stack_dictionary_write(&edges->chunks, wait->call->function - functions,
                                   wait->call->stack, STACK_IN_FULL);
            chunk_end(&edges->chunks, begin);
        }
        wait->list_wait_edges(wait, edges);
    }
}

static void describe_near_miss(struct byte_buffer *state, const struct arrival *arrival)
{
    struct phrase origin = phrase_of("a message from rank %d", arrival->sender);
    struct phrase envelope = messages_envelope(peer_group_find(arrival->record.context),
                                               origin.text, arrival->record.tag);
    chunk_append(state, STATE_NEAR_MISS, envelope.text, strlen(envelope.text) + 1);
}

static void list_messages(struct byte_buffer *state, int misses_to_describe)
{
    for (const struct peer *peer = peer_list; peer; peer = peer->next) {
        if (peer->channel.is_confirming)
            chunk_append(state, STATE_UNCONFIRMED, &peer->rank, sizeof peer->rank);
        struct message_run run = {.sender = peer->rank};
        for (struct arrival *arrival = peer->messages.arrivals; arrival; arrival = arrival->next) {
            run.first = run.first ? run.first : arrival->number;
            run.last = arrival->number;
            if (!arrival->next || arrival->next->number != run.last + 1) {
                chunk_append(state, STATE_UNRECEIVED, &run, sizeof run);
                run.first = 0;
            }
            if (!arrival->record.is_partitioned && misses_to_describe-- > 0)
                describe_near_miss(state, arrival);
        }
    }
}

/* Appends the wait state, and returns true, if this rank can do nothing until another does. */
static bool is_blocked(struct wait_edges *edges, bool wants_description, uint64_t *activity)
{
    bool threads_may_send = peers_allow_threads && !deadlock_is_finalizing;
    if (wakeups_timer_is_due(blocked_since() + TIMER_GRACE - peers_clock()) ||
        (threads_may_send && !wakeups_threads_are_parked(activity)) || posted_any_is_receiving())
        return false;
    list_waits(edges, wants_description ? MAX_CALLS_DESCRIBED : 0);
    if (!wait_edges_are_binding(edges))
        return false;
    channel_confirm();
    list_messages(&edges->chunks, wants_description ? MAX_NEAR_MISSES : 0);
    *activity = hash_pair(channel_activity + wait_activity, *activity);
    return true;
}

static void answer(const struct asked *asked, bool has_waited, double now)
{
    struct answer header = {.serial = asked->question.serial, .kind = ANSWER_RUNNING};
    struct wait_edges edges = {0};
    byte_buffer_extend(&edges.chunks, sizeof header);
    if (has_waited && is_blocked(&edges, asked->question.wants_description, &header.activity))
        header.kind = reserve_for(asked, now) ? ANSWER_BLOCKED : ANSWER_GIVE_WAY;
    if (header.kind != ANSWER_BLOCKED)
        edges.chunks.size = sizeof header;
    else if (asked->question.is_final)
        rank_flush(); /* the asker may end the job */
    memcpy(edges.chunks.bytes, &header, sizeof header);
    channel_send_and_free(asked->asker, TOPIC_ANSWER, &edges.chunks);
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
