#include "checks/deadlock/near_miss.h"

#include "checks/argument_source.h"
#include "checks/background.h"
#include "state/lifecycle.h"
#include "state/transport/stack_dictionary.h"

/* For so many receives, all ranks are searched for a message that went astray. */
enum { MAX_WIDE_SEARCHES = 16 };

/* How many parts differ. The pair's `difference` is then one of them. */
static int count_differences(struct near_miss *pair)
{
    const struct operation *receive = pair->receive, *message = pair->message;
    bool differs[] = {
        [DIFFERS_IN_DESTINATION] = pair->receiver != pair->destination,
        [DIFFERS_IN_SOURCE] = receive->peer != MPI_ANY_SOURCE && receive->peer != pair->sender,
        [DIFFERS_IN_COMMUNICATOR] = receive->context != message->context,
        [DIFFERS_IN_TAG] = receive->tag != MPI_ANY_TAG && receive->tag != message->tag};
    int count = 0;
    for (enum difference part = DIFFERS_IN_DESTINATION; part <= DIFFERS_IN_TAG; part++) {
        count += differs[part];
        pair->difference = differs[part] ? part : pair->difference;
    }
    return count;
}

static bool has_its_receive(const struct graph *graph, struct near_miss pair)
{
    const struct node *node = graph_find(graph, pair.receiver = pair.destination);
    if (!node)
        return false;
    OPERATION_EACH (receive, node) {
        pair.receive = receive;
        if (receive->kind == OPERATION_RECEIVE && count_differences(&pair) == 0)
            return true;
    }
    return false;
}

/* A receive that stands by for a rare message is no near miss, unless the sender is held up. */
static bool is_awaited(const struct graph *graph, const struct near_miss *pair)
{
    const struct node *sender = graph_find(graph, pair->sender);
    if (pair->receive->is_awaited || !sender)
        return pair->receive->is_awaited;
    OPERATION_EACH (send, sender)
        if (send->kind == OPERATION_SEND && send->is_awaited && send->peer == pair->destination &&
            send->tag == pair->message->tag && send->context == pair->message->context)
            return true;
    return false;
}

/* Returns how many of the holder's messages differ from the receive in their source alone. Without
 * records of messages, as at level local, a blocked send stands for one that is unreceived. */
static int search(const struct graph *graph, const struct node *holder, enum operation_kind kind,
                  struct near_miss pair, struct near_miss *best)
{
    int other_sources = 0;
    OPERATION_EACH (message, holder) {
        if (message->kind != (int)kind || !message->context ||
            (kind == OPERATION_SEND && !message->is_awaited))
            continue;
        pair.message = message;
        pair.sender = kind == OPERATION_SEND ? holder->rank : message->peer;
        pair.destination = kind == OPERATION_SEND ? message->peer : holder->rank;
        if (count_differences(&pair) != 1 || !is_awaited(graph, &pair) ||
            has_its_receive(graph, pair))
            continue;
        other_sources += pair.difference == DIFFERS_IN_SOURCE;
        if (pair.difference > best->difference)
            *best = pair;
    }
    return other_sources;
}

static struct near_miss find_for(const struct graph *graph, const struct node *node,
                                 const struct operation *receive, int *wide_searches)
{
    struct near_miss pair = {.receive = receive, .receiver = node->rank}, best = {0};
    const struct node *source = graph_find(graph, receive->peer);
    const struct blocked_call *call = source ? node_call(source, 0) : NULL;
    int other_sources = search(graph, node, OPERATION_UNRECEIVED, pair, &best);
    if (best.difference == DIFFERS_IN_SOURCE && (other_sources > 1 || !call))
        best.difference = DIFFERS_NOT;
    if (call && !peer_groups)
        search(graph, source, OPERATION_SEND, pair, &best);
    if (!best.difference && call && call->is_collective && (*wide_searches)++ < MAX_WIDE_SEARCHES)
        for (const struct node *other = graph->nodes; other; other = other->hh.next)
            if (other != node)
                search(graph, other, OPERATION_UNRECEIVED, pair, &best);
    return best;
}

struct near_miss near_miss_find(const struct graph *graph)
{
    struct near_miss best = {0};
    int wide_searches = 0;
    for (const struct node *node = graph->nodes; node; node = node->hh.next) {
        if (!node_call(node, 0))
            continue;
        OPERATION_EACH (receive, node) {
            if (receive->kind != OPERATION_RECEIVE || !receive->context)
                continue;
            struct near_miss found = find_for(graph, node, receive, &wide_searches);
            if (found.difference > best.difference ||
                (found.difference == best.difference && found.receiver < best.receiver))
                best = found;
        }
    }
    return best;
}

static void write_headline(struct finding *finding, const struct near_miss *miss)
{
    const struct operation *receive = miss->receive, *message = miss->message;
    struct phrase wanted, sent;
    if (miss->difference == DIFFERS_IN_TAG) {
        wanted = phrase_of("with tag %d", receive->tag);
        sent = phrase_of("with tag %d", message->tag);
    } else if (miss->difference == DIFFERS_IN_COMMUNICATOR) {
        wanted = phrase_of("on %s", receive->communicator);
        sent = phrase_of("on %s", message->communicator);
    } else {
        wanted = receive->peer == MPI_ANY_SOURCE ? phrase_of("from any rank")
                                                 : phrase_of("from rank %d", receive->peer);
        sent = phrase_of("to rank %d", miss->destination);
    }
    finding_message(finding, "rank %d needs a message %s, but rank %d has sent one %s",
                    miss->receiver, wanted.text, miss->sender, sent.text);
}

static const char *const PARTS[] = {[DIFFERS_IN_DESTINATION] = "destination",
                                    [DIFFERS_IN_SOURCE] = "source",
                                    [DIFFERS_IN_COMMUNICATOR] = "communicator",
                                    [DIFFERS_IN_TAG] = "tag"};

#define FIELD(name) offsetof(struct transfer, name)

/* Either side may have the wrong value. */
static void show_sources(struct finding *finding, const struct near_miss *miss)
{
    const struct chunk *send = &miss->message->stack, *receive = &miss->receive->stack;
    if (miss->difference == DIFFERS_IN_COMMUNICATOR)
        return;
    bool is_tag = miss->difference == DIFFERS_IN_TAG;
    argument_source_show_transfer(finding, &functions[send->tag], stack_dictionary_read(send),
                                  is_tag ? FIELD(send_tag) : FIELD(destination), "the send's");
    argument_source_show_transfer(finding, &functions[receive->tag], stack_dictionary_read(receive),
                                  is_tag ? FIELD(receive_tag) : FIELD(source), "the receive's");
}

static void show_receive(struct finding *finding, const struct near_miss *miss)
{
    finding_detail(finding, "near miss: only the %s differs from rank %d's %s",
                   PARTS[miss->difference], miss->receiver, operation_describe(miss->receive).text);
    show_sources(finding, miss);
    finding_related(finding, "the receive that nearly fits", miss->receiver,
                    stack_dictionary_read(&miss->receive->stack));
}

static void advise(struct finding *finding, const struct near_miss *miss)
{
    finding_help(finding,
                 "if this message is meant for this receive, correct the %s; otherwise find out "
                 "why the right one is not sent",
                 PARTS[miss->difference]);
}

void near_miss_show(struct finding *finding, const struct near_miss *miss, bool is_cause)
{
    const struct stack *stack = stack_dictionary_read(&miss->message->stack);
    finding_detail(finding, "sent by rank %d with %s at %s, with tag %d on %s", miss->sender,
                   functions[miss->message->stack.tag].name, phrase_of_stack(stack, 2).text,
                   miss->message->tag, miss->message->communicator);
    finding_related(finding, "the send that nearly fits", miss->sender, stack);
    show_receive(finding, miss);
    background_add_groups(finding, miss->message->communicator);
    if (is_cause) {
        write_headline(finding, miss);
        advise(finding, miss);
    }
}

void near_miss_show_for(struct finding *finding, const struct arrival *arrival)
{
    struct node node = {.rank = lifecycle.world_rank};
    struct byte_buffer message = {0};
    operations_list_requests(&node.state);
    operations_list_messages(&node.state);
    operations_add_arrival(&message, arrival);
    struct near_miss best = {0},
                     pair = {.message = chunk_next_tagged(&message, STATE_OPERATION, NULL),
                             .receiver = node.rank,
                             .sender = arrival->sender,
                             .destination = node.rank};
    OPERATION_EACH (receive, &node) {
        pair.receive = receive;
        if (pair.message && receive->kind == OPERATION_RECEIVE && count_differences(&pair) == 1 &&
            pair.difference > best.difference)
            best = pair;
    }
    if (best.difference) {
        show_receive(finding, &best);
        advise(finding, &best);
    }
    byte_buffer_free(&message);
    byte_buffer_free(&node.state);
}
