#include "checks/background.h"
#include "checks/messages/messages.h"
#include "checks/races/verdict.h"
#include "checks/stack_lines.h"
#include "state/lifecycle.h"

#include <inttypes.h>

/* Two sites that could take each other's messages have one fault. */
static bool is_reported(const struct suspect *race)
{
    static VECTOR(uint64_t) pairs;
    uint64_t own = lines_of(race->wildcard.site->stack)->whole;
    uint64_t meant = lines_of(race->meant->stack)->whole;
    VECTOR_EACH (pair, &pairs)
        if (*pair == hash_pair(meant, own) || *pair == hash_pair(own, meant))
            return true;
    PEERS_PUSH(&pairs, hash_pair(own, meant));
    return false;
}

static void show_outcome(struct finding *finding, const struct suspect *race)
{
    const struct wildcard *wildcard = &race->wildcard;
    const struct receive_site *site = wildcard->site;
    if (wildcard->state == WILDCARD_FAILED) {
        finding_detail(finding, "in this run it %s",
                       wildcard->is_probe ? "found nothing" : "was cancelled");
        return;
    }
    finding_detail(finding, "in this run it got the message of rank %d with tag %d",
                   wildcard->sender, wildcard->sent_tag);
    int send_site = wildcard->state == WILDCARD_PAIRED ? wildcard->send_site
                    : site->send_site_count == 1       ? 0
                                                       : -1;
    if (send_site >= 0)
        finding_related(finding, "the message that it got was sent here", wildcard->sender,
                        stack_dictionary_read(&site->send_sites[send_site]->stack));
}

static void explain(struct finding *finding, const struct suspect *race, enum harm harm)
{
    const struct wildcard *wildcard = &race->wildcard;
    if (harm == HARM_LENGTH) {
        finding_detail(finding,
                       "that message has %" PRId64 " bytes, and this receive is for %" PRId64,
                       race->bytes, wildcard->capacity);
        finding_help(finding, "receive from the rank that the status of the probe or of the first "
                              "message names, or give these messages a tag of their own");
    } else if (harm == HARM_NEXT_PHASE && wildcard->barrier) {
        finding_detail(finding,
                       "rank %d sent it after an MPI_Ibarrier that rank %d had not seen complete",
                       race->sender, lifecycle.world_rank);
        finding_help(finding, "alternate between two tags or two communicators from round to "
                              "round, or put a barrier between the rounds");
    } else if (harm == HARM_NEXT_PHASE) {
        finding_detail(finding,
                       "rank %d sent it after a collective call that need not wait for rank %d",
                       race->sender, lifecycle.world_rank);
    } else if (harm == HARM_NEXT_ROUND) {
        finding_detail(finding,
                       "each round takes as many messages as there are senders, and nothing keeps "
                       "rank %d from running a round ahead",
                       race->sender);
        finding_help(finding, "name the source of each receive, give each round its own tag or "
                              "communicator, or put a barrier between the rounds");
    } else if (harm == HARM_NAMED) {
        finding_detail(finding, "the later receive names rank %d, and would then lack that message",
                       race->sender);
        finding_help(finding, "name the source here too, give the later message its own tag or "
                              "communicator, or put a barrier before it is sent");
    } else if (harm == HARM_SWAPPED) {
        finding_detail(finding, "two sends have as many messages as these two calls take, and in "
                                "this run each call got some of both");
    } else {
        finding_detail(finding, "no message from that send went to this call in this run");
    }
}

COLD void message_race_report(const struct suspect *race, enum harm harm)
{
    const struct wildcard *wildcard = &race->wildcard;
    const char *name = wildcard->site->function->name;
    struct finding *finding =
        is_reported(race) ? NULL : finding_begin(RULE_MESSAGE_RACE, name, wildcard->site->stack);
    if (!finding)
        return;
    bool only_looks = wildcard->is_probe;
    finding_message(finding, "%s %s a message of rank %d that was meant for a later %s", name,
                    race->was_taken ? only_looks ? "found" : "took"
                    : only_looks    ? "could have found"
                                    : "could have taken",
                    race->sender,
                    harm == HARM_NEXT_PHASE || harm == HARM_NEXT_ROUND ? "round" : "receive");
    struct phrase accepts = wildcard->source == MPI_ANY_SOURCE
                                ? phrase_of("it accepts any source")
                                : phrase_of("it accepts rank %d", wildcard->source);
    finding_detail(finding, "%s", messages_envelope(race->group, accepts.text, wildcard->tag).text);
    finding_related(finding, "the racing message was sent here", race->sender,
                    stack_dictionary_read(&race->send_site->stack));
    if (!race->was_taken) {
        show_outcome(finding, race);
        finding_detail(finding, "nothing makes the %s of rank %d, with tag %d, come after that",
                       race->send_site->function->name, race->sender, race->tag);
        finding_related(finding, "the racing message was meant for this call", lifecycle.world_rank,
                        race->meant->stack);
    }
    explain(finding, race, harm);
    background_add_groups(finding, race->group->name);
    finding_emit(finding);
}
