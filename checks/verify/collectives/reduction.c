#include "checks/verify/collectives/reduction.h"

#include "checks/verify/arithmetic/expectation.h"
#include "checks/verify/collectives/recomputation.h"
#include "checks/verify/verification.h"
#include "report/rank.h"
#include "state/datatype/payload.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SAVED_BYTES_LIMIT = 32 << 20,  /* of all in-place inputs together */
    UNPACED_BYTES_LIMIT = 8 << 20, /* of a nonblocking reduction, whose slices all leave at once */
    ROUND_BYTES = 2 << 20,         /* the inputs that one judge takes at a time */
    LARGEST_SLICE = 48 << 10,
    SMALLEST_SLICE = 256,
};

static _Atomic int64_t saved_total;

/* This member's place in the reduction. Offsets are in the packed vector. */
struct share {
    const struct datatype *type; /* NULL if the member takes no part */
    int64_t count;
    bool has_input;
    int64_t output_from, output_to;
};

static struct share share_of(const struct collective *collective)
{
    const struct buffer *send = &collective->send, *receive = &collective->receive;
    const struct buffer *typed = send->access != ACCESS_NONE ? send : receive;
    if (typed->access == ACCESS_NONE || !typed->type)
        return (struct share){0};
    struct share share = {typed->type, typed->count, send->access != ACCESS_NONE, 0, 0};
    int rank = collective->call.communicator ? collective->call.communicator->rank : 0;
    int64_t first = 0, length = share.count;
    if (collective->kind == COLLECTIVE_REDUCE_SCATTER) {
        share.count = 0;
        for (int block = 0; block < send->block_count; block++) {
            first = block == rank ? share.count : first;
            share.count += send->counts.width ? integers_at(send->counts, block) : send->count;
        }
        length = receive->count;
    }
    if (receive->access != ACCESS_NONE && !(collective->kind == COLLECTIVE_EXSCAN && rank == 0)) {
        share.output_from = first * share.type->size;
        share.output_to = (first + length) * share.type->size;
    }
    return share;
}

/* Returns how much of the input it could save. */
static int64_t save_input(struct verification *verification, struct region input, int64_t bytes)
{
    int64_t room = SAVED_BYTES_LIMIT - saved_total;
    bytes = MIN(bytes, room);
    verification->saved_input = bytes > 0 ? malloc((size_t)bytes) : NULL;
    if (!verification->saved_input)
        return 0;
    verification->saved_bytes = bytes;
    saved_total += bytes;
    region_pack(input, 0, bytes, verification->saved_input);
    return bytes;
}

void reduction_release(struct verification *verification)
{
    saved_total -= verification->saved_bytes;
    free(verification->saved_input);
}

void reduction_prepare(struct collective *collective)
{
    struct verification *verification = collective->call.verification;
    struct verify_plan *plan = &verification->plan;
    struct share share = share_of(collective);
    if (!share.type)
        return;
    enum operation operation = operation_of_handle(collective->op);
    plan->is_declined = share.count == 0 || !expectation_is_possible(operation, share.type);
    if (plan->is_declined) {
        if (share.count > 0)
            rank_note_limit(RULES(RULE_WRONG_RESULT), "verification of reductions",
                            "the program's own operations, and some rare types, are left out");
        return;
    }
    struct region overwritten = {collective->receive.address, share.count, share.type};
    int64_t whole = region_bytes(overwritten);
    int64_t bytes = call_is_blocking(&collective->call) ? whole : MIN(whole, UNPACED_BYTES_LIMIT);
    if (collective->passed_in_place_send || collective->kind == COLLECTIVE_REDUCE_LOCAL)
        bytes = save_input(verification, overwritten, bytes);
    if (bytes < whole)
        rank_note_limit(RULES(RULE_WRONG_RESULT),
                        "verification of the end of large in-place or nonblocking reductions",
                        "it would take too much memory");
    plan->reduction_hash =
        hash_pair(hash_pair(operation, share.type->serial), (uint64_t)share.count) | 1;
    plan->element_size = (int32_t)share.type->size;
    plan->bytes = bytes - bytes % share.type->size;
}

static int64_t slice_bytes(const struct verify_plan *plan)
{
    int64_t bytes = MIN(LARGEST_SLICE, ROUND_BYTES / plan->member_count);
    bytes = MAX(bytes, SMALLEST_SLICE);
    return bytes - bytes % plan->element_size;
}

static struct slice_head head_of(const struct collective *collective, const struct share *share)
{
    return (struct slice_head){
        .count = share->count,
        .type_number = share->type ? (uint8_t)share->type->serial : 0,
        .operation = (uint8_t)operation_of_handle(collective->op),
        .kind = (uint8_t)collective->kind,
        .is_in_place = collective->passed_in_place_send,
        .is_nonblocking = !call_is_blocking(&collective->call),
        .has_one_count = !collective->send.counts.width,
    };
}

static struct region saved_input(const struct verification *verification)
{
    return (struct region){verification->saved_input, verification->saved_bytes, datatype_byte()};
}

void reduction_contribute(struct review *review, const struct collective *collective, bool is_clean)
{
    const struct verification *verification = collective->call.verification;
    const struct verify_plan *plan = &verification->plan;
    if (!plan->reduction_hash)
        return;
    const struct peer_group *group = collective->call.communicator->peers;
    struct share share = is_clean ? share_of(collective) : (struct share){0};
    struct slice_head head = head_of(collective, &share);
    head.is_suspect = !is_clean;
    head.first_operand = group->remote_first;
    head.end_operand = collective->kind == COLLECTIVE_SCAN ? group->self + 1
                       : collective->kind == COLLECTIVE_EXSCAN
                           ? group->self
                           : group->remote_first + group->remote_size;
    struct region input = {collective->send.address, share.count, share.type};
    struct region output = {collective->receive.address, share.count, share.type};
    if (verification->saved_input)
        input = saved_input(verification);
    for (int64_t from = 0, to; from < plan->bytes; from = to) {
        to = MIN(from + slice_bytes(plan), plan->bytes);
        int64_t shown = MAX(from, share.output_from);
        head.from = from;
        head.input_bytes = share.has_input ? to - from : 0;
        head.output_skip = shown - from;
        head.output_bytes = shown < MIN(to, share.output_to) ? MIN(to, share.output_to) - shown : 0;
        head.output_origin = share.output_from;
        shown -= share.output_from;
        struct excerpt excerpts[] = {{input, from, from + head.input_bytes},
                                     {output, shown, shown + head.output_bytes}};
        review_contribute(review, ROUND_REDUCTION, &head, sizeof head, excerpts,
                          LENGTH_OF(excerpts));
    }
}

/* The two buffers are judged as two members would be, and the second has the result. */
void reduction_judge_local(struct collective *collective)
{
    const struct verification *verification = collective->call.verification;
    const struct verify_plan *plan = &verification->plan;
    struct share share = share_of(collective);
    if (!plan->reduction_hash)
        return;
    struct region input = {collective->send.address, share.count, share.type};
    struct region output = {collective->receive.address, share.count, share.type};
    struct slice_head head = head_of(collective, &share);
    head.end_operand = 2;
    struct contribution sides[2] = {0};
    for (int64_t to; head.from < plan->bytes && !sides[1].verdict; head.from = to) {
        to = MIN(head.from + slice_bytes(plan), plan->bytes);
        head.input_bytes = to - head.from;
        head.output_bytes = 0;
        sides[0].bytes =
            contribution_make(&head, sizeof head, &(struct excerpt){input, head.from, to}, 1);
        head.output_bytes = head.input_bytes;
        struct excerpt before_and_after[] = {{saved_input(verification), head.from, to},
                                             {output, head.from, to}};
        sides[1].bytes = contribution_make(&head, sizeof head, before_and_after, 2);
        recomputation_judge(sides, LENGTH_OF(sides));
        free(sides[0].bytes);
        free(sides[1].bytes);
    }
    if (sides[1].verdict)
        verdict_report(collective->call.function, call_stack(&collective->call), sides[1].verdict,
                       sides[1].verdict_size);
    free(sides[1].verdict);
}
