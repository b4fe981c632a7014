/* The stages that follow a mismatch, and the finding. */
#include "checks/argument_source.h"
#include "checks/background.h"
#include "checks/collectives/comparison.h"
#include "checks/collectives/paths.h"
#include "checks/collectives/rank_classes.h"
#include "report/rank.h"
#include "state/transport/stack_dictionary.h"

enum { PLACE_FRAMES_SHOWN = 3 };

static bool is_about_data(const struct comparison *comparison)
{
    return comparison->mismatch >= MISMATCH_BYTES;
}

static struct member_range *range_to_halve(struct comparison *comparison)
{
    return comparison->receivers.count > 1 ? &comparison->receivers : &comparison->senders;
}

/* Sums the balance of the lower half of the range. If that is 0, the upper half holds the fault. */
static void begin_bisection(struct comparison *comparison)
{
    struct exchange *exchange = &comparison->exchange;
    struct member_range *range = range_to_halve(comparison), whole = *range;
    range->count /= 2;
    struct balance balance = blocks_balance(&comparison->blocks, exchange->group,
                                            comparison->senders, comparison->receivers);
    *range = whole;
    uint64_t share = comparison->mismatch == MISMATCH_BYTES ? balance.of_bytes : balance.of_types;
    exchange->value.size = 0;
    byte_buffer_append(&exchange->value, &share, sizeof share);
    exchange->merge = exchange_merge_sums;
    comparison->stage = STAGE_BISECT;
}

static void end_bisection(struct comparison *comparison)
{
    struct member_range *range = range_to_halve(comparison);
    int half = range->count / 2;
    if (*(const uint64_t *)comparison->exchange.value.bytes)
        range->count = half;
    else
        *range = (struct member_range){range->first + half, range->count - half};
}

/* The root sends what the others receive. The direction is left out where it can be, so that the
 * root is in one class with the members that agree with it. */
static struct phrase describe_data(const struct blocks *blocks)
{
    struct phrase sent = blocks_describe(blocks, true, EVERY_MEMBER);
    struct phrase received = blocks_describe(blocks, false, EVERY_MEMBER);
    if (strcmp(sent.text, "nothing") == 0 || strcmp(sent.text, received.text) == 0)
        return phrase_of(" of %s", received.text);
    if (strcmp(received.text, "nothing") == 0)
        return phrase_of(" of %s", sent.text);
    return phrase_of(" sending %.110s and receiving %.110s", sent.text, received.text);
}

static void begin_description(struct comparison *comparison)
{
    struct exchange *exchange = &comparison->exchange;
    const struct blocks *blocks = &comparison->blocks;
    int self = exchange->group->self;
    struct byte_buffer stack = {0};
    stack_dictionary_write(&stack, comparison->function - functions, comparison->stack,
                           STACK_IN_FULL);
    struct rank_class *class =
        rank_classes_begin(&exchange->value, peer_group_world_rank(exchange->group, self),
                           (struct chunk *)stack.bytes);
    struct class_summary *summary = rank_classes_summary(&exchange->value);
    byte_buffer_free(&stack);

    if (!is_about_data(comparison))
        class->arguments = shared_arguments_describe(&comparison->shared, comparison->mismatch);
    else if (!blocks->is_varying)
        class->arguments = describe_data(blocks);
    if (is_about_data(comparison) && self == comparison->senders.first)
        summary->sent = blocks_describe(blocks, true, comparison->receivers.first);
    if (is_about_data(comparison) && self == comparison->receivers.first) {
        summary->expected = blocks_describe(blocks, false, comparison->senders.first);
        class->is_preferred = blocks->is_varying;
    }
    paths_attach(exchange);
    rank_flush(); /* the member that reports may end the job */
    exchange->merge = rank_classes_merge;
    comparison->stage = STAGE_DESCRIBE;
}

static int64_t count_alike(const struct byte_buffer *classes, const struct rank_class *class)
{
    int64_t alike = 0;
    CLASS_EACH (other, classes)
        alike += rank_class_is_like(class, other) ? other->size : 0;
    return alike;
}

/* The odd one out is the likely culprit; one that went on to MPI_Finalize has no line to show. */
static const struct rank_class *choose_culprit(const struct byte_buffer *classes)
{
    const struct rank_class *best = NULL;
    int64_t best_score = INT64_MAX;
    CLASS_EACH (class, classes) {
        int64_t alike = count_alike(classes, class);
        int64_t score = ((int64_t)(functions[class->stack.tag].id == FN_Finalize) << 62) +
                        (alike << 32) + ((int64_t) !class->is_preferred << 31) +
                        class->spans->first;
        if (score < best_score) {
            best = class;
            best_score = score;
        }
    }
    return best;
}

static struct phrase place_of_class(const struct rank_class *class)
{
    return phrase_of_stack(stack_dictionary_read(&class->stack), PLACE_FRAMES_SHOWN);
}

/* Only if most ranks agree, and all others have done one thing at one place. */
static void show_odd_one_out(struct finding *finding, const struct exchange *exchange)
{
    const struct rank_class *odd = NULL;
    int odd_count = 0;
    CLASS_EACH (class, &exchange->value) {
        if (2 * count_alike(&exchange->value, class) <= exchange->group->size) {
            odd = class;
            odd_count++;
        }
    }
    if (odd_count == 1 && !rank_classes_summary(&exchange->value)->unlisted_size)
        finding_detail(finding, "%s differ%s from the others, in %s at %s",
                       rank_class_describe(odd).text, odd->size == 1 ? "s" : "",
                       functions[odd->stack.tag].name, place_of_class(odd).text);
}

/* An argument may be wrong, or the ranks may not mean the same call at all. */
static void show_likely_causes(struct finding *finding, const struct comparison *comparison,
                               const struct rank_class *culprit)
{
    static const char *const counts[] = {"count", "sendcount", "recvcount", "sendcounts",
                                         "recvcounts"};
    if (comparison->mismatch == MISMATCH_ROOT)
        argument_source_show(finding, comparison->function, comparison->stack, "root");
    for (size_t i = 0; comparison->mismatch == MISMATCH_BYTES && i < LENGTH_OF(counts); i++)
        argument_source_show(finding, comparison->function, comparison->stack, counts[i]);
    bool is_alone_there = comparison->mismatch != MISMATCH_CALL;
    CLASS_EACH (class, &comparison->exchange.value)
        is_alone_there &= class == culprit ||
                          strcmp(place_of_class(class).text, place_of_class(culprit).text) != 0;
    if (is_alone_there && rank_classes_summary(&comparison->exchange.value)->class_count > 1)
        finding_detail(finding, "the calls are at different lines; unless they are meant to match, "
                                "a rank has skipped a collective call or made one too many");
}

static void report(const struct comparison *comparison, const struct rank_class *culprit)
{
    static const char *const subjects[] = {[MISMATCH_ROOT] = "root",
                                           [MISMATCH_OPERATION] = "operation",
                                           [MISMATCH_ARGUMENTS] = "arguments",
                                           [MISMATCH_BYTES] = "amount of data",
                                           [MISMATCH_TYPES] = "type of data"};
    static const char *const advice[] = {
        [MISMATCH_CALL] = "make the same collective calls, in the same order, on every rank; look "
                          "for a branch, a loop bound or an early return that depends on the rank",
        [MISMATCH_ROOT] = "pass the same root on every rank, as a rank of this communicator",
        [MISMATCH_OPERATION] = "pass the same operation on every rank",
        [MISMATCH_ARGUMENTS] =
            "pass the same value on every rank, by broadcasting it first if need be",
        [MISMATCH_BYTES] = "receive exactly as much as is sent; exchange the counts first if only "
                           "the sender knows them",
        [MISMATCH_TYPES] = "describe the same sequence of basic types on both sides"};
    const struct peer_group *group = comparison->exchange.group;
    const struct class_summary *summary = rank_classes_summary(&comparison->exchange.value);
    struct finding *finding =
        finding_begin(RULE_COLLECTIVE_MISMATCH, comparison->function->name, comparison->stack);
    if (!finding)
        return;
    bool is_about_edge =
        is_about_data(comparison) && (comparison->function->id == FN_Graph_create ||
                                      comparison->function->id == FN_Dist_graph_create_adjacent);
    int sender = peer_group_world_rank(group, comparison->senders.first);
    int receiver = peer_group_world_rank(group, comparison->receivers.first);
    if (comparison->mismatch == MISMATCH_CALL)
        finding_message(finding, "ranks make different collective calls on %s", group->name);
    else
        finding_message(finding, "ranks disagree on the %s in %s on %s",
                        is_about_edge ? "graph" : subjects[comparison->mismatch],
                        comparison->function->name, group->name);
    show_odd_one_out(finding, &comparison->exchange);
    if (is_about_edge)
        finding_detail(finding, "from rank %d to rank %d: rank %d gives %s, and rank %d gives %s",
                       sender, receiver, sender, summary->sent.text, receiver,
                       summary->expected.text);
    else if (is_about_data(comparison))
        finding_detail(finding, "rank %d sends %s to rank %d, which expects %s", sender,
                       summary->sent.text, receiver, summary->expected.text);
    CLASS_EACH (class, &comparison->exchange.value) {
        struct phrase label = rank_class_describe(class);
        TEXT_APPEND(label.text, ": %s", functions[class->stack.tag].name);
        finding_detail(finding, "%s%s", label.text, class->arguments.text);
        if (class != culprit)
            finding_related(finding, label.text, class->spans->first,
                            stack_dictionary_read(&class->stack));
    }
    if (summary->unlisted_size)
        finding_detail(finding, "%d more ranks did something else again", summary->unlisted_size);
    show_likely_causes(finding, comparison, culprit);
    paths_describe(finding, &comparison->exchange, culprit);
    for (int member = 0; member < group->size; member++)
        finding_add_rank(finding, peer_group_world_rank(group, member));
    background_add_groups(finding, group->name);
    if (is_about_edge && comparison->function->id == FN_Graph_create)
        finding_help(finding, "pass the whole graph on every rank, or use MPI_Dist_graph_create");
    else if (is_about_edge)
        finding_help(finding, "list each edge at both its ends, with the same weight; "
                              "MPI_Dist_graph_create needs only one end");
    else
        finding_help(finding, "%s", advice[comparison->mismatch]);
    finding_emit(finding);
}

static void end_description(struct comparison *comparison)
{
    struct exchange *exchange = &comparison->exchange;
    const struct rank_class *culprit = choose_culprit(&exchange->value);
    if (culprit->spans->first == peer_group_world_rank(exchange->group, exchange->group->self)) {
        report(comparison, culprit);
        if (comparison->mismatch == MISMATCH_CALL || comparison->mismatch == MISMATCH_ROOT)
            rank_end_job();
    }
    exchange->value.size = 0;
    exchange->merge = NULL;
    comparison->stage = STAGE_CLOSE;
}

COLD bool mismatch_advance(struct comparison *comparison)
{
    if (comparison->stage == STAGE_CLOSE)
        return false;
    if (comparison->stage == STAGE_BISECT)
        end_bisection(comparison);
    if (comparison->stage == STAGE_DESCRIBE)
        end_description(comparison);
    else if (is_about_data(comparison) && range_to_halve(comparison)->count > 1)
        begin_bisection(comparison);
    else
        begin_description(comparison);
    return true;
}
