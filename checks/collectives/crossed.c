#include "checks/collectives/crossed.h"

#include "report/rule.h"
#include "state/memory/frames.h"
#include "state/order/task.h"
#include "state/thread.h"

/* Judging reads debug information, so a rank asks for it only so often. */
enum { KEPT_CALLS = 64, MAX_CALLS_APART = 32, MAX_PATTERNS = 512 };

enum { TAG_NAME, TAG_CALL, TAG_STACK };

static struct split_call kept[KEPT_CALLS];
static uint64_t kept_count;

/* A list that came before this rank had finished the comparison of its newest call. */
static struct byte_buffer early_list;
static int early_sender;

/* The callers of the function whose local lies at the address. */
static uint64_t owner_of(struct call *call, uintptr_t address)
{
    const struct frame *frame = frames_cover(call, address) ? frames_find(call, address) : NULL;
    const struct stack *stack = call_stack(call);
    uint64_t callers = 0;
    for (unsigned i = stack->depth; frame && i-- > 0;) {
        if (stack->frames[i] == frame->pc)
            return callers;
        callers = hash_pair(callers, (uintptr_t)stack->frames[i]);
    }
    return 0;
}

static uint64_t amount_of(const struct buffer *buffer)
{
    return buffer->access && buffer->type
               ? hash_pair((uint64_t)buffer->count, buffer->type->signature_hash)
               : 0;
}

/* Threads and tasks that take turns at a lock may make equal calls in any order, from any stack.
 * Another thread may be the one that ends the comparison, and knows neither locks nor stack. */
static bool may_be_in_any_order(const struct call *call)
{
    return call->thread != this_thread ||
           (tasks_are_concurrent() && task_thread && task_thread->locks.count > 0);
}

struct data_use crossed_read_data(struct call *call)
{
    const struct collective *collective = (const struct collective *)call;
    if (call->function->descriptor != DESCRIPTOR_COLLECTIVE || call->buffer_count == 0 ||
        call->function->flags & FUNCTION_PERSISTENT || !rule_enabled(RULE_CROSSED_CALLS) ||
        may_be_in_any_order(call))
        return (struct data_use){0};
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    uint64_t shape = hash_pair(hash_pair(call->function->id, (uint64_t)collective->root),
                               hash_pair(amount_of(send), amount_of(receive)));
    struct data_use data = {.shape = hash_pair(shape, (uintptr_t)collective->operation),
                            .result = (uintptr_t)(receive->access ? receive : send)->address,
                            .source =
                                receive->access && send->access && !collective->passed_in_place_send
                                    ? (uintptr_t)send->address
                                    : 0};
    if (call_is_blocking(call))
        data.variable = owner_of(call, data.result);
    data.has_varying_callers =
        thread_count > 1 || (task_thread && task_thread->task->work.kind != TASK_MAIN);
    return data;
}

static const struct split_call *find_kept(uint64_t group, uint64_t number)
{
    for (const struct split_call *call = kept; call < kept + KEPT_CALLS; call++)
        if (call->group == group && call->number == number)
            return call;
    return NULL;
}

/* False if this rank has yet to note the newest call. */
static bool judge_list(int sender, const void *bytes, size_t size)
{
    struct crossed_side sides[2] = {{.rank = lifecycle.world_rank}, {.rank = sender}};
    unsigned count = 0;
    const struct split_call *own = NULL;
    CHUNK_EACH (chunk, bytes, size) {
        if (chunk->tag == TAG_CALL) {
            const struct split_call *theirs = (const void *)chunk->bytes;
            own = find_kept(theirs->group, theirs->number);
            if (!own && count == 0)
                return false;
            sides[1].calls[count] = *theirs;
        } else if (chunk->tag == TAG_STACK && own &&
                   (count == 0 || own->data.shape == sides[0].calls[0].data.shape)) {
            sides[1].calls[count].stack = stack_dictionary_read(chunk);
            sides[0].calls[count++] = *own;
        }
    }
    crossed_judge(sides, count, chunk_find(bytes, size, TAG_NAME)->bytes);
    return true;
}

void crossed_on_calls(int sender, const void *bytes, size_t size)
{
    if (judge_list(sender, bytes, size))
        return;
    early_sender = sender;
    early_list.size = 0;
    byte_buffer_append(&early_list, bytes, size);
}

static bool is_new_pattern(uint64_t pattern)
{
    static uint64_t seen[2 * MAX_PATTERNS];
    static unsigned seen_count;
    size_t slot = pattern % LENGTH_OF(seen);
    while (seen[slot] && seen[slot] != pattern)
        slot = (slot + 1) % LENGTH_OF(seen);
    if (seen[slot] || seen_count == MAX_PATTERNS)
        return false;
    seen[slot] = pattern;
    seen_count++;
    return true;
}

/* Calls that have changed places and still fit have the same arguments. Where the root or a count
 * changes from call to call, the ranks' roles change with it, and they choose their lines by role.
 */
static unsigned list_alike(const struct split_call *newest, const struct split_call **alike)
{
    unsigned count = 0;
    for (uint64_t age = 1; age <= kept_count && age <= KEPT_CALLS && count < CROSSED_MAX_CALLS;
         age++) {
        const struct split_call *call = &kept[(kept_count - age) % KEPT_CALLS];
        if (call->group == newest->group && call->data.shape == newest->data.shape &&
            (call->number < newest->number ? newest->number - call->number
                                           : call->number - newest->number) <= MAX_CALLS_APART)
            alike[count++] = call;
    }
    return count;
}

static void send_if_new(const struct peer_group *group, const struct split_call *newest, int judge,
                        uint64_t judges_site)
{
    const struct split_call *alike[CROSSED_MAX_CALLS];
    unsigned count = list_alike(newest, alike);
    if (count < 2 || alike[1]->stack == newest->stack ||
        !is_new_pattern(hash_pair(hash_pair(newest->stack->hash, alike[1]->stack->hash),
                                  judges_site & SITE_NUMBER_MASK)))
        return;
    struct byte_buffer list = {0};
    chunk_append(&list, TAG_NAME, group->name, strlen(group->name) + 1);
    for (unsigned i = 0; i < count; i++) {
        chunk_append(&list, TAG_CALL, alike[i], sizeof *alike[i]);
        stack_dictionary_write(&list, TAG_STACK, alike[i]->stack, STACK_IN_FULL);
    }
    channel_send_and_free(judge, TOPIC_CROSSED_CALLS, &list);
}

void crossed_note(const struct peer_group *group, struct split_call call, struct sites sites)
{
    if (!call.data.shape)
        return;
    kept[kept_count++ % KEPT_CALLS] = call;
    bool is_lowest_first = site_rank(sites.lowest) < site_rank(sites.highest);
    uint64_t judge = is_lowest_first ? sites.lowest : sites.highest;
    if (site_rank(is_lowest_first ? sites.highest : sites.lowest) == lifecycle.world_rank)
        send_if_new(group, &call, site_rank(judge), judge);
    if (early_list.size && judge_list(early_sender, early_list.bytes, early_list.size))
        early_list.size = 0;
}
