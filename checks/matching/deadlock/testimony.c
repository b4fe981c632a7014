#include "checks/matching/deadlock/testimony.h"

#include "checks/matching/deadlock/interruptions.h"
#include "checks/matching/deadlock/statement.h"
#include "checks/matching/match.h"
#include "report/rank.h"
#include "state/transport/channel.h"
#include "state/transport/other_threads.h"

#include <stdio.h>

enum { MAX_CALLS_DESCRIBED = 8, MAX_NEAR_MISSES = 3 };

static const double CONFIRMATION_DELAY = 0.1;
static const double SHORTEST_BLOCK = 0.3;
/* For how long a rank's timer may put a proof off. A watchdog or a profiler must not do so for
 * ever. */
static const double TIMER_PATIENCE = 10;
static const double CLAIM_TIME = 0.8, FINAL_CLAIM_TIME = 2;

struct asked {
    int asker;
    struct question question;
};

static struct byte_buffer questions; /* of struct asked */
static bool are_other_threads_irrelevant;

/* One inquiry covers all that a rank waits for, so the others that reach it give way. */
static struct {
    int asker;
    bool is_final;
    double until;
} claim;

static void on_question(int sender, const void *bytes, size_t size)
{
    (void)size;
    byte_buffer_append(&questions, &(struct asked){sender, *(const struct question *)bytes},
                       sizeof(struct asked));
}

void testimony_listen(void)
{
    channel_listen(TOPIC_QUESTION, on_question);
}

void testimony_disregard_other_threads(void)
{
    are_other_threads_irrelevant = true;
}

double testimony_blocked_since(void)
{
    return wait_first()->prev->started_at;
}

static bool grant_claim(const struct asked *asked, double now)
{
    if (now < claim.until && claim.asker != asked->asker &&
        (claim.is_final || peers_precedes(claim.asker, asked->asker)))
        return false;
    claim.asker = asked->asker;
    claim.is_final = asked->question.is_final;
    claim.until = now + (claim.is_final ? FINAL_CLAIM_TIME : CLAIM_TIME);
    return true;
}

static void describe_call(struct statement *statement, const struct wait *wait,
                          uint32_t alternative)
{
    struct byte_buffer *calls = &statement->sections[SECTION_CALLS];
    if (calls->size == MAX_CALLS_DESCRIBED * sizeof(struct blocked_call))
        return;
    struct blocked_call call = {.first_alternative = alternative};
    const struct stack *stack = wait->call->stack; /* another thread's cannot be captured here */
    call.stack_size = stack ? (uint32_t)stack_export(stack, call.stack, sizeof call.stack) : 0;
    (void)snprintf(call.function, sizeof call.function, "%s", wait->call->function->name);
    byte_buffer_append(calls, &call, sizeof call);
}

/* The rank can go on as soon as any of its threads can. */
static bool list_wait_edges(struct statement *statement, bool wants_description)
{
    struct wait_edges wait_edges = {0};
    for (struct wait *wait = wait_first(); wait; wait = wait->next) {
        if (wait != wait_first())
            wait_edges_add_alternative(&wait_edges);
        if (!wait->list_wait_edges || wait->time_limit)
            continue;
        if (wants_description)
            describe_call(statement, wait, wait_edges.alternative);
        wait->list_wait_edges(wait, &wait_edges);
    }
    statement->sections[SECTION_NEEDS] = wait_edges.list;
    statement->sections[SECTION_RUNS] = wait_edges.runs;
    return wait_edges_are_binding(&wait_edges);
}

static void describe_near_miss(struct statement *statement, const struct arrival *arrival)
{
    struct byte_buffer *misses = &statement->sections[SECTION_NEAR_MISSES];
    struct near_miss miss = {0};
    char origin[2 * FUNCTION_NAME_SIZE];
    if (misses->size == MAX_NEAR_MISSES * sizeof miss || arrival->record.is_partitioned)
        return;
    (void)snprintf(origin, sizeof origin, "a message from rank %d", arrival->sender);
    match_describe_envelope(miss.text, sizeof miss.text, origin, arrival->record.tag,
                            peer_group_find(arrival->record.context));
    byte_buffer_append(misses, &miss, sizeof miss);
}

static void list_unreceived(struct statement *statement, bool wants_description)
{
    struct byte_buffer *runs = &statement->sections[SECTION_UNRECEIVED];
    for (const struct peer *peer = peer_first(); peer; peer = peer->next) {
        struct message_run *run = NULL;
        for (const struct arrival *arrival = peer->ledger.arrivals; arrival;
             arrival = arrival->next) {
            if (!run || arrival->number != run->last + 1) {
                run = byte_buffer_extend(runs, sizeof *run);
                *run = (struct message_run){peer->rank, arrival->number, 0};
            }
            run->last = arrival->number;
            if (wants_description)
                describe_near_miss(statement, arrival);
        }
    }
}

/* False unless this rank can do nothing until another does. */
static bool make_statement(struct statement *statement, bool wants_description)
{
    uint64_t thread_activity = 0;
    if (interruptions_are_due(testimony_blocked_since() + TIMER_PATIENCE - peers_clock()))
        return false;
    if (peers_allow_threads && !are_other_threads_irrelevant &&
        !other_threads_are_parked(interruptions_are_possible(), &thread_activity))
        return false;
    if (posted_any_is_receiving() || !list_wait_edges(statement, wants_description))
        return false;
    list_unreceived(statement, wants_description);
    channel_confirm(&statement->sections[SECTION_UNCONFIRMED]);
    statement->epoch = hash_pair(channel_activity() + wait_activity(), thread_activity);
    return true;
}

static void answer(const struct asked *asked, bool has_waited, double now)
{
    struct statement statement = {0};
    struct answer header = {asked->question.serial, VERDICT_RUNNING};
    if (has_waited && make_statement(&statement, asked->question.wants_description))
        header.verdict = grant_claim(asked, now) ? VERDICT_BLOCKED : VERDICT_TAKEN;
    struct byte_buffer message = {0};
    byte_buffer_append(&message, &header, sizeof header);
    if (header.verdict == VERDICT_BLOCKED) {
        statement_pack(&statement, &message);
        if (asked->question.is_final)
            rank_flush();
    }
    channel_send(asked->asker, TOPIC_ANSWER, message.bytes, message.size);
    byte_buffer_free(&message);
    statement_free(&statement);
}

void testimony_serve(const struct wait *wait, double now)
{
    static double confirmed_at;
    double waited = wait ? now - testimony_blocked_since() : 0;
    if (waited > CONFIRMATION_DELAY && now - confirmed_at > CONFIRMATION_DELAY) {
        struct byte_buffer unconfirmed = {0};
        channel_confirm(&unconfirmed);
        byte_buffer_free(&unconfirmed);
        confirmed_at = now;
    }
    BYTE_BUFFER_EACH(struct asked, asked, &questions)
    answer(asked, waited > SHORTEST_BLOCK, now);
    questions.size = 0;
}
