#include "checks/verify/collectives/agreement.h"

#include "checks/verify/collectives/inquiry.h"
#include "checks/verify/collectives/reduction.h"
#include "checks/verify/verification.h"
#include "state/lifecycle.h"

#include <string.h>

static struct peer_group *group_of(const struct collective *collective)
{
    return collective->call.communicator ? collective->call.communicator->peers : NULL;
}

void collective_prepare(struct collective *collective)
{
    static _Atomic uint64_t serial;
    struct verification *verification = collective->call.verification;
    struct agreement *agreement = &verification->agreement;
    *agreement = (struct agreement){
        .key = hash_pair((uint64_t)lifecycle.world_rank, serial++),
        .bytes = INT64_MAX,
        .member_count = 1,
        .kind = collective->kind,
        .is_declined = verification->alibi.is_broken || collective->kind == COLLECTIVE_BARRIER ||
                       (!group_of(collective) && collective->kind != COLLECTIVE_REDUCE_LOCAL),
    };
    if (agreement->is_declined)
        return;
    if (collective->has_op)
        reduction_prepare(collective);
    else
        balance_add_sent(&verification->balance, collective);
}

void collective_load(struct collective *collective, struct byte_buffer *piggyback_data)
{
    const struct verification *verification = collective->call.verification;
    if (verification && !verification->agreement.is_declined)
        byte_buffer_append(piggyback_data, &verification->agreement,
                           sizeof verification->agreement);
}

void collective_merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    struct agreement *all = (void *)into->bytes, other;
    if (size != sizeof other || into->size != size)
        return;
    memcpy(&other, bytes, size);
    all->is_declined |= other.is_declined || all->kind != other.kind ||
                        (all->plan && other.plan && all->plan != other.plan);
    all->key += other.key;
    all->member_count += other.member_count;
    all->bytes = other.bytes < all->bytes ? other.bytes : all->bytes;
    if (!all->plan) {
        all->plan = other.plan;
        all->element_size = other.element_size;
    }
}

void collective_unload(struct collective *collective, const void *bytes, size_t size)
{
    struct verification *verification = collective->call.verification;
    if (!verification || verification->agreement.is_declined || size != sizeof(struct agreement))
        return;
    memcpy(&verification->agreement, bytes, size);
    verification->is_agreed = !verification->agreement.is_declined &&
                              verification->agreement.member_count == group_of(collective)->size;
}

static void testify(struct call *call, struct collective *collective, bool is_clean)
{
    struct verification *verification = collective->call.verification;
    /* The call that completes a request must not wait for the other members to complete theirs. */
    bool may_wait = call == &collective->call;
    struct inquiry *inquiry =
        inquiry_open(group_of(collective), verification->agreement.key, collective->call.function,
                     may_wait ? call_stack(call) : verification->stack, may_wait ? call : NULL);
    if (collective->has_op)
        reduction_testify(inquiry, collective, is_clean);
    else
        balance_testify(inquiry, &verification->balance, collective, is_clean);
    inquiry_close(inquiry);
}

void verified_collective_finish(struct call *call, struct collective *collective)
{
    struct verification *verification = collective->call.verification;
    bool is_clean = call && alibi_holds(&verification->alibi);
    if (verification->is_agreed && call)
        testify(call, collective, is_clean);
    else if (collective->kind == COLLECTIVE_REDUCE_LOCAL && is_clean &&
             !verification->agreement.is_declined)
        reduction_judge_local(collective);
    reduction_release(verification);
}
