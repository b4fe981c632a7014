#include "checks/matching/collectives/dispute.h"

#include "checks/matching/collectives/parties.h"
#include "report/finding.h"
#include "report/rank.h"
#include "state/datatype/signature.h"

#include <stdio.h>

static struct agreement *agreement_of(struct exchange *exchange)
{
    return CONTAINER_OF(exchange, struct agreement, exchange);
}

static bool is_about_data(const struct agreement *agreement)
{
    return agreement->dispute == DISPUTE_BYTES || agreement->dispute == DISPUTE_TYPES;
}

static void on_closed(struct exchange *exchange)
{
    agreement_finish(agreement_of(exchange));
}

/* The odd one out is the likely culprit; one that went on to MPI_Finalize has no line to show. */
static const struct party *choose_culprit(const struct parties *parties)
{
    const struct party *best = NULL;
    int64_t best_score = INT64_MAX;
    for (const struct party *party = parties->list; party < parties->list + parties->count;
         party++) {
        int64_t alike = 0;
        for (int i = 0; i < parties->count; i++)
            if (strcmp(parties->list[i].function, party->function) == 0 &&
                strcmp(parties->list[i].text, party->text) == 0)
                alike += parties->list[i].size;
        int64_t score = ((int64_t)(strcmp(party->function, "MPI_Finalize") == 0) << 62) +
                        (alike << 32) + ((int64_t)!party->is_preferred << 31) +
                        party->spans[0].first;
        if (score < best_score) {
            best = party;
            best_score = score;
        }
    }
    return best;
}

static void write_headline(struct finding *finding, const struct agreement *agreement,
                           const struct parties *parties)
{
    static const char *const subjects[] = {[TERM_ROOT] = "root",
                                           [TERM_OPERATION] = "operation",
                                           [TERM_ARGUMENTS] = "arguments",
                                           [DISPUTE_BYTES] = "amount of data",
                                           [DISPUTE_TYPES] = "type of data"};
    const struct peer_group *group = agreement->exchange.group;
    if (agreement->dispute == TERM_CALL)
        finding_message(finding, "ranks make different collective calls on %s", group->name);
    else
        finding_message(finding, "ranks disagree on the %s in %s on %s",
                        subjects[agreement->dispute], agreement->function->name, group->name);
    if (is_about_data(agreement))
        finding_detail(finding, "rank %d sends %s to rank %d, which expects %s",
                       peer_group_world_rank(group, agreement->senders.first), parties->sent,
                       peer_group_world_rank(group, agreement->receivers.first), parties->expected);
}

static void report(const struct agreement *agreement, const struct parties *parties,
                   const struct party *culprit)
{
    struct finding *finding =
        finding_begin(RULE_COLLECTIVE_MISMATCH, agreement->function->name, agreement->stack);
    if (!finding)
        return;
    write_headline(finding, agreement, parties);
    for (const struct party *party = parties->list; party < parties->list + parties->count;
         party++) {
        char ranks[RANKS_TEXT_SIZE], label[RANKS_TEXT_SIZE + FUNCTION_NAME_SIZE + 2];
        party_describe_ranks(party, ranks);
        (void)snprintf(label, sizeof label, "%s: %s", ranks, party->function);
        finding_detail(finding, "%s%s", label, party->text);
        if (party != culprit)
            finding_related(finding, label, party->spans[0].first,
                            stack_import(party->stack, party->stack_size));
    }
    if (parties->unlisted_size)
        finding_detail(finding, "%d more ranks did something else again", parties->unlisted_size);
    const struct peer_group *group = agreement->exchange.group;
    for (int member = 0; member < group->size; member++)
        finding_add_rank(finding, peer_group_world_rank(group, member));
    finding_emit(finding);
}

static void on_described(struct exchange *exchange)
{
    struct agreement *agreement = agreement_of(exchange);
    const struct parties *parties = (const struct parties *)exchange->value.bytes;
    const struct party *culprit = choose_culprit(parties);
    if (culprit->spans[0].first == peer_group_world_rank(exchange->group, exchange->group->self)) {
        report(agreement, parties, culprit);
        if (agreement->dispute == TERM_CALL || agreement->dispute == TERM_ROOT)
            rank_end_job();
    }
    exchange->value.size = 0;
    agreement_continue(agreement, NULL, on_closed);
}

/* The root sends what the others receive, so only the data itself tells the parties apart. */
static void describe_data(const struct flows *flows, char *text, size_t capacity)
{
    char sent[SIGNATURE_TEXT_SIZE], received[SIGNATURE_TEXT_SIZE];
    flows_describe(flows, true, EVERY_MEMBER, sent, sizeof sent);
    flows_describe(flows, false, EVERY_MEMBER, received, sizeof received);
    if (strcmp(sent, "nothing") == 0 || strcmp(sent, received) == 0)
        (void)snprintf(text, capacity, " of %s", received);
    else if (strcmp(received, "nothing") == 0)
        (void)snprintf(text, capacity, " of %s", sent);
    else
        (void)snprintf(text, capacity, " sending %.110s and receiving %.110s", sent, received);
}

static void describe(struct agreement *agreement)
{
    struct exchange *exchange = &agreement->exchange;
    const struct flows *flows = &agreement->flows;
    int self = exchange->group->self, rank = peer_group_world_rank(exchange->group, self);
    size_t size = sizeof(struct parties) + sizeof(struct party);
    exchange->value.size = 0;
    struct parties *parties = memset(byte_buffer_extend(&exchange->value, size), 0, size);
    struct party *party = parties->list;
    parties->count = party->size = party->span_count = 1;
    party->spans[0] = (struct rank_span){rank, rank};
    party->stack_size = stack_export(agreement->stack, party->stack, sizeof party->stack);
    (void)snprintf(party->function, sizeof party->function, "%s", agreement->function->name);

    if (!is_about_data(agreement))
        terms_describe(&agreement->terms, agreement->dispute, party->text, sizeof party->text);
    else if (!flows->is_varying)
        describe_data(flows, party->text, sizeof party->text);
    if (is_about_data(agreement) && self == agreement->senders.first)
        flows_describe(flows, true, agreement->receivers.first, parties->sent, PARTY_TEXT_SIZE);
    if (is_about_data(agreement) && self == agreement->receivers.first) {
        flows_describe(flows, false, agreement->senders.first, parties->expected, PARTY_TEXT_SIZE);
        party->is_preferred = flows->is_varying;
    }
    rank_flush();
    agreement_continue(agreement, parties_merge, on_described);
}

static void merge_sums(struct byte_buffer *into, const void *bytes, size_t size)
{
    (void)size;
    *(uint64_t *)into->bytes += *(const uint64_t *)bytes;
}

static struct member_range *range_to_halve(struct agreement *agreement)
{
    return agreement->receivers.count > 1 ? &agreement->receivers : &agreement->senders;
}

static void on_halved(struct exchange *exchange)
{
    struct agreement *agreement = agreement_of(exchange);
    struct member_range *range = range_to_halve(agreement);
    int half = range->count / 2;
    if (*(const uint64_t *)exchange->value.bytes)
        range->count = half;
    else
        *range = (struct member_range){range->first + half, range->count - half};
    dispute_begin(agreement);
}

/* If the flows in the lower half of the range balance, those in the upper half cannot. */
static void halve(struct agreement *agreement)
{
    struct exchange *exchange = &agreement->exchange;
    struct member_range *range = range_to_halve(agreement), whole = *range;
    range->count /= 2;
    struct balance balance =
        flows_balance(&agreement->flows, exchange->group, agreement->senders, agreement->receivers);
    *range = whole;
    uint64_t share = agreement->dispute == DISPUTE_BYTES ? balance.of_bytes : balance.of_types;
    exchange->value.size = 0;
    byte_buffer_append(&exchange->value, &share, sizeof share);
    agreement_continue(agreement, merge_sums, on_halved);
}

COLD void dispute_begin(struct agreement *agreement)
{
    if (is_about_data(agreement) && range_to_halve(agreement)->count > 1)
        halve(agreement);
    else
        describe(agreement);
}
