#include "checks/verify/collectives/plan.h"

#include "checks/verify/collectives/reduction.h"
#include "checks/verify/collectives/rounds.h"
#include "checks/verify/verification.h"
#include "state/lifecycle.h"

#include <string.h>
#include <sys/param.h>

static struct peer_group *group_of(const struct collective *collective)
{
    return collective->call.communicator ? collective->call.communicator->peers : NULL;
}

void plan_prepare(struct collective *collective)
{
    static _Atomic uint64_t serial;
    struct verification *verification = collective->call.verification;
    struct verify_plan *plan = &verification->plan;
    *plan = (struct verify_plan){
        .key = hash_pair((uint64_t)lifecycle.world_rank, serial++),
        .bytes = INT64_MAX,
        .member_count = 1,
        .kind = collective->kind,
        .is_declined = verification->precondition.is_broken ||
                       collective->kind == COLLECTIVE_BARRIER ||
                       (!group_of(collective) && collective->kind != COLLECTIVE_REDUCE_LOCAL),
    };
    if (plan->is_declined)
        return;
    if (collective->has_op)
        reduction_prepare(collective);
    else
        balance_add_sent(&verification->balance, collective);
}

void plan_load(struct collective *collective, struct byte_buffer *piggyback_data)
{
    const struct verification *verification = collective->call.verification;
    if (verification && !verification->plan.is_declined)
        byte_buffer_append(piggyback_data, &verification->plan, sizeof verification->plan);
}

void plan_merge(struct byte_buffer *into, const void *bytes, size_t size)
{
    struct verify_plan *all = (void *)into->bytes, other;
    if (size != sizeof other || into->size != size)
        return;
    memcpy(&other, bytes, size);
    all->is_declined |= other.is_declined || all->kind != other.kind ||
                        (all->reduction_hash && other.reduction_hash &&
                         all->reduction_hash != other.reduction_hash);
    all->key += other.key;
    all->member_count += other.member_count;
    all->bytes = MIN(other.bytes, all->bytes);
    if (!all->reduction_hash) {
        all->reduction_hash = other.reduction_hash;
        all->element_size = other.element_size;
    }
}

void plan_unload(struct collective *collective, const void *bytes, size_t size)
{
    struct verification *verification = collective->call.verification;
    if (!verification || verification->plan.is_declined || size != sizeof(struct verify_plan))
        return;
    memcpy(&verification->plan, bytes, size);
    verification->is_agreed = !verification->plan.is_declined &&
                              verification->plan.member_count == group_of(collective)->size;
}

static void contribute(struct call *call, struct collective *collective, bool is_clean)
{
    struct verification *verification = collective->call.verification;
    /* The call that completes a request must not wait for the other members to complete theirs. */
    bool may_wait = call == &collective->call;
    struct review *review =
        review_open(group_of(collective), verification->plan.key, collective->call.function,
                    may_wait ? call_stack(call) : verification->stack, may_wait ? call : NULL);
    if (collective->has_op) {
        reduction_contribute(review, collective, is_clean);
    } else {
        struct balance *balance = &verification->balance;
        balance->is_suspect = !is_clean;
        if (is_clean)
            balance_add_received(balance, collective);
        review_contribute(review, ROUND_BALANCE, balance, sizeof *balance, NULL, 0);
    }
    review_close(review);
}

void plan_finish(struct call *call, struct collective *collective)
{
    struct verification *verification = collective->call.verification;
    bool is_clean = call && precondition_holds(&verification->precondition);
    if (verification->is_agreed && call)
        contribute(call, collective, is_clean);
    else if (collective->kind == COLLECTIVE_REDUCE_LOCAL && is_clean &&
             !verification->plan.is_declined)
        reduction_judge_local(collective);
    reduction_release(verification);
}
