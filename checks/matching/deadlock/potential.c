#include "checks/matching/deadlock/potential.h"

#include "checks/matching/deadlock/replay.h"
#include "report/finding.h"
#include "state/lifecycle.h"
#include "state/messages/site.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"
#include "symbols/stack_transport.h"

#include <stdio.h>

enum { MAX_HOPS_SHOWN = 8 };

static const double FIRST_DELAY = 0.002, FIRST_DELAY_IF_NOVEL = 50e-6,
                    LONGEST_DELAY_IN_A_HURRY = 0.02;

struct hop {
    int32_t rank, peer, tag;
    uint32_t kind, stack_size;
    char function[FUNCTION_NAME_SIZE];
    char stack[STACK_EXPORT_MAX_BYTES];
};

struct token {
    uint64_t position; /* of the initiator's send */
    int32_t initiator;
    uint32_t length;
    uint32_t is_doubtful, is_collecting;
    /* The step of the rank that passed it on. */
    uint64_t kind, message, peer_position;
    struct hop hops[];
};

static struct byte_buffer excused; /* of const struct stack * */
static struct {
    uint64_t position; /* plus 1 */
    double due, delay;
} watch;

bool potential_is_excused(const struct step *step)
{
    BYTE_BUFFER_EACH(const struct stack *, stack, &excused)
    if (*stack == step->stack && step->kind == STEP_SEND)
        return true;
    return false;
}

/* Without buffering, a wildcard receive that is pending here might have taken another message, and
 * a test might have failed; the program might then have gone on in another way. */
static bool is_doubtful(const struct step *step)
{
    if (step->is_by_chance || history.replayed < history.doubted_until)
        return true;
    for (uint64_t position = history.replayed; position < history.recorded; position++) {
        const struct step *later = history_step(position);
        if (later->is_wildcard && later->posted_at <= history.replayed)
            return true;
    }
    return false;
}

static void pass_on(const struct token *token, size_t size, const struct step *step)
{
    struct byte_buffer message = {0};
    memcpy(byte_buffer_extend(&message, size), token, size);
    if (token->is_collecting && token->length < MAX_HOPS_SHOWN) {
        struct hop hop = {lifecycle.world_rank, step->peer, step->tag, .kind = step->kind};
        hop.stack_size = (uint32_t)stack_export(step->stack, hop.stack, sizeof hop.stack);
        (void)snprintf(hop.function, sizeof hop.function, "%s", step->function->name);
        byte_buffer_append(&message, &hop, sizeof hop);
    }
    struct token *next = (struct token *)message.bytes;
    next->length++;
    next->is_doubtful |= is_doubtful(step);
    next->kind = step->kind;
    next->message = step->message;
    next->peer_position = step->peer_position;
    channel_send(step->peer, TOPIC_CHASE, message.bytes, message.size);
    byte_buffer_free(&message);
}

static void launch(const struct step *step, bool is_collecting)
{
    struct token token = {.position = history.replayed,
                          .initiator = lifecycle.world_rank,
                          .is_collecting = is_collecting};
    pass_on(&token, sizeof token, step);
}

void potential_watch(const struct step *step, double now, bool is_in_a_hurry)
{
    if (watch.position != history.replayed + 1) {
        watch.position = history.replayed + 1;
        watch.delay = step->is_novel ? FIRST_DELAY_IF_NOVEL : FIRST_DELAY;
        watch.due = now + watch.delay;
    }
    if (is_in_a_hurry && watch.delay > LONGEST_DELAY_IN_A_HURRY) {
        watch.delay = LONGEST_DELAY_IN_A_HURRY;
        watch.due = watch.due < now + watch.delay ? watch.due : now + watch.delay;
    }
    if (now < watch.due)
        return;
    watch.delay *= 2;
    watch.due = now + watch.delay;
    launch(step, false);
}

static void show_hop(struct finding *finding, const struct hop *hop)
{
    if (hop->kind == STEP_COLLECTIVE)
        finding_detail(finding, "rank %d would wait in %s for rank %d", hop->rank, hop->function,
                       hop->peer);
    else
        finding_detail(finding, "rank %d would wait in %s for rank %d to %s message with tag %d",
                       hop->rank, hop->function, hop->peer,
                       hop->kind == STEP_RECEIVE ? "send a" : "receive its", hop->tag);
    finding_add_rank(finding, hop->rank);
    finding_add_wait(finding, hop->rank, hop->peer, hop->function);
}

/* Any of the cycle's sends could be the one to report. The lowest rank's is the same in each run.
 */
COLD static void report(const struct token *token)
{
    unsigned count = token->length < MAX_HOPS_SHOWN ? token->length : MAX_HOPS_SHOWN;
    const struct hop *first = token->hops;
    for (const struct hop *hop = token->hops; hop < token->hops + count; hop++)
        if (hop->kind == STEP_SEND && hop->rank < first->rank)
            first = hop;
    struct finding *finding = finding_begin(RULE_POTENTIAL_DEADLOCK, first->function,
                                            stack_import(first->stack, first->stack_size));
    if (!finding)
        return;
    finding_message(finding, "%s to rank %d completes only because the library buffers the message",
                    first->function, first->peer);
    for (unsigned i = 0; i < count; i++) {
        const struct hop *hop = &token->hops[(i + (unsigned)(first - token->hops)) % count];
        char label[FUNCTION_NAME_SIZE + 16];
        (void)snprintf(label, sizeof label, "would wait in %s", hop->function);
        show_hop(finding, hop);
        if (hop != first)
            finding_related(finding, label, hop->rank, stack_import(hop->stack, hop->stack_size));
    }
    if (token->length > count)
        finding_detail(finding, "%u more ranks close the cycle", token->length - count);
    finding_emit(finding);
}

static void on_return(const struct token *token, const struct step *step)
{
    if (token->is_doubtful) {
        history.replayed++;
    } else if (!token->is_collecting) {
        launch(step, true);
    } else {
        report(token);
        byte_buffer_append(&excused, &step->stack, sizeof(void *));
    }
}

static void on_token(int sender, const void *bytes, size_t size)
{
    const struct token *token = bytes;
    const struct step *step = replay_stuck_step();
    struct step theirs = {.kind = (uint8_t)token->kind,
                          .message = token->message,
                          .peer_position = token->peer_position};
    if (!step || token->length > (uint32_t)lifecycle.world_size ||
        !replay_holds_up(sender, &theirs))
        return;
    if (token->initiator == lifecycle.world_rank) {
        if (token->position == history.replayed)
            on_return(token, step);
    } else if (step->kind == STEP_SEND && peers_precedes(lifecycle.world_rank, token->initiator)) {
        watch.due = 0; /* only one token goes all the way round */
    } else {
        pass_on(token, size, step);
    }
}

void potential_listen(void)
{
    channel_listen(TOPIC_CHASE, on_token);
}
