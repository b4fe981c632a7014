#include "checks/deadlock/operations.h"

#include "base/names.h"
#include "checks/report.h"
#include "state/messages/posted.h"
#include "state/objects/journal.h"
#include "state/objects/request.h"
#include "state/objects/table.h"
#include "state/races/wildcards.h"
#include "state/transport/channel.h"
#include "state/transport/stack_dictionary.h"

enum { MAX_OF_A_KIND = 32, MAX_ARRIVALS_READ = 1024, LOCAL_WORLD_CONTEXT = 1 };

static bool is_same_stack(const struct operation *listed, const struct stack *stack)
{
    if (!stack || !listed->stack.size)
        return !stack && !listed->stack.size;
    return *(const uint64_t *)listed->stack.bytes == stack_dictionary_id(stack);
}

static void add(struct byte_buffer *state, struct operation operation,
                const struct function *function, const struct stack *stack)
{
    unsigned listed_count = 0;
    for (struct operation *listed = NULL;
         (listed = (struct operation *)chunk_next_tagged(state, STATE_OPERATION, listed));) {
        if (listed->kind != operation.kind)
            continue;
        if (listed->context == operation.context && listed->peer == operation.peer &&
            listed->tag == operation.tag && is_same_stack(listed, stack)) {
            /* What is awaited is listed a second time, with all that is pending. */
            listed->count += !listed->is_awaited;
            return;
        }
        listed_count++;
    }
    if (listed_count >= MAX_OF_A_KIND)
        return;
    operation.count = 1;
    size_t begin = chunk_begin(state, STATE_OPERATION);
    byte_buffer_append(state, &operation, offsetof(struct operation, stack));
    stack_dictionary_write(state, function - functions, stack, STACK_IN_FULL);
    chunk_end(state, begin);
}

/* `peer` is a rank of the communicator. The table's lock keeps the group from being freed. */
static void add_on(struct byte_buffer *state, struct operation operation,
                   const struct communicator *communicator, const struct function *function,
                   const struct stack *stack)
{
    const struct peer_group *group =
        communicator && !communicator->object.is_disposed ? communicator->peers : NULL;
    if (operation.peer == MPI_PROC_NULL && operation.kind != OPERATION_OTHER)
        return;
    if (group && operation.peer < group->remote_size) {
        operation.context = group->id;
        if (operation.peer >= 0)
            operation.peer = peer_group_target(group, operation.peer);
    } else if (communicator && communicator->handle == MPI_COMM_WORLD) {
        operation.context = LOCAL_WORLD_CONTEXT;
    }
    if (communicator)
        TEXT_APPEND(operation.communicator, "%s",
                    group ? group->name : (communicator->object.name ?: "another communicator"));
    add(state, operation, function, stack);
}

static void add_call(struct byte_buffer *state, const struct call *call, const struct stack *stack,
                     bool is_awaited)
{
    const struct transfer *transfer = (const struct transfer *)call;
    struct operation operation = {.kind = OPERATION_OTHER, .is_awaited = is_awaited};
    if (call->function->descriptor != DESCRIPTOR_TRANSFER) {
        add_on(state, operation, call->communicator, call->function, stack);
        return;
    }
    if (transfer->receive_mode != RECEIVE_NONE) {
        operation.kind = OPERATION_RECEIVE;
        operation.peer = transfer->source;
        operation.tag = transfer->receive_tag;
        add_on(state, operation, call->communicator, call->function, stack);
    }
    if (transfer->send_mode != SEND_NONE) {
        operation.kind = OPERATION_SEND;
        operation.peer = transfer->destination;
        operation.tag = transfer->send_tag;
        add_on(state, operation, call->communicator, call->function, stack);
    }
}

/* Its thread may be completing it meanwhile, but the record stays readable. */
__attribute__((no_sanitize("thread"))) static void
add_request(struct byte_buffer *state, const struct request *request, bool is_awaited)
{
    if (!request || !request->object.copies || !request->is_active || request->is_done ||
        request->is_shared || !request->object.creator)
        return;
    if (request->call) {
        add_call(state, request->call, request->started_at, is_awaited);
        return;
    }
    struct operation plain = {.kind = request->sends ? OPERATION_SEND : OPERATION_RECEIVE,
                              request->peer,
                              request->tag,
                              .is_awaited = is_awaited};
    add_on(state, plain,
           (const struct communicator *)table_lookup(OBJECT_COMM, HANDLE_VALUE(request->comm)),
           request->object.creator, request->started_at);
}

void operations_list_awaited(struct byte_buffer *state, const struct call *call)
{
    const struct completion *completion = (const struct completion *)call;
    lock_acquire(&table_lock);
    if (call->function->descriptor == DESCRIPTOR_COMPLETION) {
        for (int i = 0; completion->requests && i < completion->count; i++)
            add_request(state, completion->requests[i], true);
    } else if (call_is(call, FN_Parrived)) {
        handle_value handle = general_handle((const struct general *)call, ARG_request);
        add_request(state, (const struct request *)table_lookup(OBJECT_REQUEST, handle), true);
    } else if (call->function->descriptor == DESCRIPTOR_TRANSFER) {
        add_call(state, call, call->stack ?: stack_intern(&call->return_address, 1), true);
    }
    lock_release(&table_lock);
}

static void add_if_request(struct object *object, void *state)
{
    if (object->kind == OBJECT_REQUEST)
        add_request(state, (const struct request *)object, false);
}

void operations_list_requests(struct byte_buffer *state)
{
    journal_settle();
    lock_acquire(&table_lock);
    table_visit(add_if_request, state);
    lock_release(&table_lock);
}

void operations_add_arrival(struct byte_buffer *state, const struct arrival *arrival)
{
    const struct peer_group *group = peer_group_find(arrival->record.context);
    struct operation operation = {arrival->record.context, OPERATION_UNRECEIVED, arrival->sender,
                                  .tag = arrival->record.tag};
    TEXT_APPEND(operation.communicator, "%s", group ? group->name : "another communicator");
    add(state, operation, arrival->site->function, stack_dictionary_read(&arrival->site->stack));
}

static bool has_its_message(const struct operation *operation)
{
    enum function_id id = functions[operation->stack.tag].id;
    if (operation->kind != OPERATION_RECEIVE || !operation->context || id == FN_Probe ||
        id == FN_Iprobe || id == FN_Mprobe || id == FN_Improbe || id == FN_Precv_init)
        return false;
    const struct envelope *envelope =
        envelope_find(operation->context, operation->peer, operation->tag);
    return !envelope || !envelope->pending;
}

/* A race that has gone wrong: the wildcard might as well have had a message that is left over. */
static void add_latest_wrong_match(struct byte_buffer *state)
{
    const struct wildcard *wildcard;
    for (uint64_t number = wildcard_count; (wildcard = wildcard_numbered(number)); number--) {
        if (wildcard->state != WILDCARD_PAIRED ||
            !posted_may_take(wildcard->context, wildcard->sender, wildcard->sent_tag))
            continue;
        const struct arrival *left =
            pairing_find_arrival(wildcard->context, wildcard->source, wildcard->tag);
        if (left && left->sender != wildcard->sender) {
            add(state,
                (struct operation){wildcard->context, OPERATION_TAKEN, wildcard->sender,
                                   .tag = wildcard->sent_tag},
                wildcard->site->function, wildcard->site->stack);
            return;
        }
    }
}

void operations_list_messages(struct byte_buffer *state)
{
    if (!channel_is_open())
        return;
    posted_poll_all();
    CHUNK_EACH (chunk, state->bytes, state->size)
        if (chunk->tag == STATE_OPERATION && has_its_message((const void *)chunk->bytes))
            ((struct chunk *)chunk)->tag = STATE_NOTHING;
    add_latest_wrong_match(state);
    for (const struct peer *peer = peer_list; peer; peer = peer->next) {
        const struct arrival *arrival = peer->messages.arrivals;
        for (int left = MAX_ARRIVALS_READ; arrival && left > 0; arrival = arrival->next, left--)
            if (!arrival->record.is_partitioned)
                operations_add_arrival(state, arrival);
    }
}

bool operation_is_the_call(const struct operation *operation, const struct node *node)
{
    STATE_EACH (struct blocked_call, call, node, STATE_CALL)
        if (call->stack.tag == operation->stack.tag)
            return operation->is_awaited && operation->context;
    return false;
}

static struct phrase describe_envelope(const struct operation *operation)
{
    struct phrase phrase = {""};
    if (operation->kind != OPERATION_OTHER) {
        TEXT_APPEND(phrase.text, operation->kind == OPERATION_SEND ? " to " : " from ");
        if (operation->peer == MPI_ANY_SOURCE)
            TEXT_APPEND(phrase.text, "any rank");
        else
            TEXT_APPEND(phrase.text, "rank %d", operation->peer);
        if (operation->tag == MPI_ANY_TAG)
            TEXT_APPEND(phrase.text, " with any tag");
        else
            TEXT_APPEND(phrase.text, " with tag %d", operation->tag);
    }
    if (*operation->communicator)
        TEXT_APPEND(phrase.text, " on %s", operation->communicator);
    return phrase;
}

static struct phrase describe_place(const struct operation *operation)
{
    return phrase_of_stack(stack_dictionary_read(&operation->stack), 2);
}

struct phrase operation_describe(const struct operation *operation)
{
    return phrase_of("%s%s, at %s", functions[operation->stack.tag].name,
                     describe_envelope(operation).text, describe_place(operation).text);
}

struct phrase operation_line(const struct operation *operation)
{
    if (operation->kind == OPERATION_TAKEN)
        return phrase_of("perhaps a message-race: a message%s has gone to a wildcard, the %s at %s",
                         describe_envelope(operation).text, functions[operation->stack.tag].name,
                         describe_place(operation).text);
    struct phrase line =
        operation->kind == OPERATION_UNRECEIVED
            ? phrase_of("a message%s is waiting, from %s at %s", describe_envelope(operation).text,
                        functions[operation->stack.tag].name, describe_place(operation).text)
            : phrase_of("pending: %s", operation_describe(operation).text);
    if (operation->count > 1)
        TEXT_APPEND(line.text, " (%u times)", operation->count);
    return line;
}
