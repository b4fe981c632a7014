/* A token follows the chain of who waits for whom in the simulation. If it comes back, it goes
 * round once more to collect the stacks. Then the send counts as buffered, as in the real run. */
#include "checks/deadlock/zero_buffer/simulation.h"
#include "checks/report.h"
#include "state/lifecycle.h"

#include <sys/param.h>

enum { MAX_HOPS_SHOWN = 8 };

static const double FIRST_DELAY = 0.002, FIRST_DELAY_AT_NEW_SITE = 50e-6;
static const double LONGEST_DELAY_IN_FINALIZE = 0.02;

/* When it is collecting, each rank adds a chunk with a struct hop. */
struct token {
    uint64_t position; /* of the initiator's send */
    int32_t initiator;
    uint32_t length;
    uint16_t is_uncertain, is_collecting;
    uint32_t passes_free;
    uint64_t kind, message, peer_position; /* the step of the rank that passed it on */
};

struct hop {
    int32_t rank, peer, tag, kind;
    struct chunk stack; /* tagged by the index of the function */
};

/* When to send the next token for the step that the simulation is stuck at. */
static struct {
    uint64_t position; /* plus 1 */
    double due, delay;
} watch;

/* Without buffering, a wildcard receive that is pending here might have taken another message, and
 * a test might have failed; the program might then have gone on in another way. */
static bool is_uncertain(const struct step *step)
{
    if (step->depends_on_timing || history.simulated < history.uncertain_until)
        return true;
    for (uint64_t position = history.simulated; position < history.last_timing_dependent;
         position++) {
        const struct step *later = history_step(position);
        if (later->is_wildcard && later->posted_at <= history.simulated)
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
        size_t begin = chunk_begin(&message, 0);
        byte_buffer_append(&message, &hop, offsetof(struct hop, stack));
        stack_dictionary_write(&message, step->function - functions, step->stack, STACK_IN_FULL);
        chunk_end(&message, begin);
    }
    struct token *next = (struct token *)message.bytes;
    next->length++;
    next->is_uncertain |= is_uncertain(step);
    next->passes_free |= step->kind == STEP_FREE;
    next->kind = step->kind;
    next->message = step_is_send(step->kind) ? step->message : 0;
    next->peer_position = step_is_send(step->kind) ? 0 : step->peer_position;
    channel_send_and_free(step->peer, TOPIC_CYCLE_TOKEN, &message);
}

static void launch(const struct step *step, bool is_collecting)
{
    struct token token = {.position = history.simulated,
                          .initiator = lifecycle.world_rank,
                          .is_collecting = is_collecting};
    pass_on(&token, sizeof token, step);
}

void cycle_watch(const struct step *step, double now)
{
    if (watch.position != history.simulated + 1) {
        watch.position = history.simulated + 1;
        watch.delay = step->is_new_site ? FIRST_DELAY_AT_NEW_SITE : FIRST_DELAY;
        watch.due = now + watch.delay;
    }
    if (simulation_is_finishing && watch.delay > LONGEST_DELAY_IN_FINALIZE) {
        watch.delay = LONGEST_DELAY_IN_FINALIZE;
        watch.due = MIN(watch.due, now + watch.delay);
    }
    if (now < watch.due)
        return;
    watch.delay *= 2;
    watch.due = now + watch.delay;
    launch(step, false);
}

static void show_hop(struct finding *finding, const struct hop *hop, bool is_primary)
{
    const char *function = functions[hop->stack.tag].name;
    if (hop->kind == STEP_COLLECTIVE || hop->kind == STEP_FREE)
        finding_detail(finding, "rank %d would wait in %s for rank %d", hop->rank, function,
                       hop->peer);
    else
        finding_detail(finding, "rank %d would wait in %s for rank %d to %s message with tag %d",
                       hop->rank, function, hop->peer,
                       hop->kind == STEP_RECEIVE ? "send a" : "receive its", hop->tag);
    finding_add_rank(finding, hop->rank);
    finding_add_wait(finding, hop->rank, hop->peer, function);
    if (!is_primary)
        finding_related(finding, phrase_of("would wait in %s", function).text, hop->rank,
                        stack_dictionary_read(&hop->stack));
}

static void write_headline(struct finding *finding, const struct hop *hop)
{
    const struct function *function = &functions[hop->stack.tag];
    if (hop->kind == STEP_FREE) {
        finding_message(finding,
                        "rank %d calls %s at another point than rank %d, and gets through only "
                        "because the library does not wait there",
                        hop->rank, function->name, hop->peer);
        finding_help(finding, "free a communicator at the same point on all its members, and not "
                              "when a garbage collector runs");
    } else if (function->descriptor == DESCRIPTOR_GENERAL) {
        finding_message(finding,
                        "%s returns only because the library has another buffer for the message to "
                        "rank %d",
                        function->name, hop->peer);
        finding_help(finding, "post the receives before %s", function->name);
    } else {
        finding_message(finding,
                        "%s to rank %d completes only because the library buffers the message",
                        function->name, hop->peer);
    }
}

/* Any send or free of the cycle could be reported. A free is the likelier fault. Else the lowest
 * rank's is chosen, so that runs agree. */
static bool is_better_place(const struct hop *hop, const struct hop *other)
{
    if (hop->kind != other->kind)
        return hop->kind == STEP_FREE;
    return hop->rank < other->rank;
}

COLD static void report(const struct token *token, size_t size)
{
    const struct hop *hops[MAX_HOPS_SHOWN];
    unsigned count = 0, first = 0;
    CHUNK_EACH (chunk, token + 1, size - sizeof *token) {
        hops[count] = (const void *)chunk->bytes;
        if (is_better_place(hops[count], hops[first]))
            first = count;
        count++;
    }
    if (count == 0)
        return;
    const char *function = functions[hops[first]->stack.tag].name;
    /* Larger messages do block a send. The standard expects a free not to wait, though it may. */
    struct finding *finding = finding_begin_as(
        RULE_POTENTIAL_DEADLOCK, token->passes_free ? SEVERITY_WARNING : SEVERITY_ERROR, function,
        stack_dictionary_read(&hops[first]->stack));
    if (!finding)
        return;
    write_headline(finding, hops[first]);
    for (unsigned i = 0; i < count; i++)
        show_hop(finding, hops[(first + i) % count], i == 0);
    if (token->length > count)
        finding_detail(finding, "%u more ranks close the cycle", token->length - count);
    finding_emit(finding);
}

static void on_return(const struct token *token, size_t size, const struct step *step)
{
    if (token->is_uncertain) {
        history.simulated++; /* the cycle proves nothing, so this one send counts as buffered */
    } else if (!token->is_collecting) {
        launch(step, true);
    } else {
        report(token, size);
        if (token->passes_free && step->kind != STEP_FREE)
            history.simulated++; /* this site may yet be in a cycle that is an error */
        else
            simulation_buffer_sends_from(step->stack);
    }
}

void cycle_on_token(int sender, const void *bytes, size_t size)
{
    const struct token *token = bytes;
    const struct step *step = simulation_stuck_step();
    struct step theirs = {.kind = (uint8_t)token->kind,
                          .message = token->message,
                          .peer_position = token->peer_position};
    if (!step || token->length > (uint32_t)lifecycle.world_size ||
        !simulation_blocks(sender, &theirs))
        return;
    if (token->initiator == lifecycle.world_rank) {
        if (token->position == history.simulated)
            on_return(token, size, step);
    } else if (step_did_not_wait(step->kind) &&
               peers_precedes(lifecycle.world_rank, token->initiator)) {
        watch.due = 0; /* only one token goes all the way round */
    } else {
        pass_on(token, size, step);
    }
}
