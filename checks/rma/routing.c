#include "checks/rma/routing.h"
#include "checks/wait.h"
#include "state/transport/mailbox.h"

#define TAG_POSSIBLE_ORDER UINT32_MAX

/* Sends on the chunks whose distance to their member has the bit `step` set. */
static void send_round(const struct peer_group *group, uint64_t key, unsigned step,
                       struct byte_buffer *chunks, const struct possible_order *order)
{
    unsigned size = group->size, self = group->self;
    struct byte_buffer leaving = {0}, staying = {0};
    if (order) {
        size_t begin = chunk_begin(&leaving, TAG_POSSIBLE_ORDER);
        possible_order_write(order, &leaving);
        chunk_end(&leaving, begin);
    }
    CHUNK_EACH (chunk, chunks->bytes, chunks->size)
        chunk_copy((chunk->tag + size - self) % size & step ? &leaving : &staying, chunk);
    byte_buffer_free(chunks);
    *chunks = staying;
    mailbox_send(peer_group_world_rank(group, (self + step) % size), key, leaving.bytes,
                 leaving.size);
    byte_buffer_free(&leaving);
}

void routing_run(struct call *call, const struct peer_group *group, uint64_t key,
                 struct byte_buffer *chunks, struct possible_order *order)
{
    unsigned size = group->size;
    for (unsigned step = 1; step < size; step *= 2) {
        send_round(group, key, step, chunks, order);
        int sender = peer_group_world_rank(group, (group->self + size - step) % size);
        struct byte_buffer arrived = mailbox_await(call, sender, key, "to finish the same call");
        lock_acquire(&order_lock);
        CHUNK_EACH (chunk, arrived.bytes, arrived.size) {
            if (chunk->tag != TAG_POSSIBLE_ORDER)
                chunk_copy(chunks, chunk);
            else if (order)
                possible_order_add(order, chunk->bytes, chunk->size);
        }
        lock_release(&order_lock);
        byte_buffer_free(&arrived);
    }
}
