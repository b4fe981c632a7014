/* Most races are intended, and nothing in a run proves the contrary. So these rules go by how two
 * call sites are used: that of the wildcard, and the one that the message was `meant` for. They are
 * silent if in doubt. Those that need no symbols come first. */
#include "checks/races/verdict.h"

#include "checks/races/source_use.h"
#include "checks/stack_lines.h"
#include "state/transport/stack_dictionary.h"

static const struct lines *lines_of_send(const struct sender_site *send_site)
{
    return lines_of(stack_dictionary_read(&send_site->stack));
}

static bool has_send_site(const struct receive_site *site, const struct sender_site *send_site,
                          bool by_lines)
{
    for (unsigned index = 0; index < site->send_site_count; index++)
        if (by_lines ? site->send_sites[index]->function == send_site->function &&
                           lines_of_send(site->send_sites[index])->whole ==
                               lines_of_send(send_site)->whole
                     : send_site_id(site->send_sites[index]) == send_site_id(send_site))
            return true;
    return site->has_more_send_sites;
}

/* Whether this site, or a compiler's copy of it, has taken a message from that send site. */
static bool takes(const struct receive_site *site, const struct sender_site *send_site)
{
    if (has_send_site(site, send_site, false))
        return true;
    for (const struct receive_site *copy = receive_sites; copy; copy = copy->hh.next)
        if (copy->function == site->function && copy->send_site_count > 0 &&
            lines_of(copy->stack)->whole == lines_of(site->stack)->whole &&
            has_send_site(copy, send_site, true))
            return true;
    return false;
}

static bool take_alike(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site;
    bool are_alike = takes(site, race->send_site);
    for (unsigned index = 0; !are_alike && index < site->send_site_count; index++)
        are_alike = takes(race->meant, site->send_sites[index]);
    return are_alike;
}

/* Its senders tell the rounds apart by their tags, and it does not. */
static bool ignores_tags_of_rounds(const struct receive_site *site)
{
    return site->has_several_tags && !site->rounds->mix_tags && !site->rounds->are_uneven &&
           site->rounds->count > 1;
}

/* A server that looks at the tag to see what it has got. */
static bool dispatches(const struct receive_site *site)
{
    return site->has_any_tag && site->has_several_tags && !ignores_tags_of_rounds(site);
}

static bool share_buffers(const struct receive_site *a, const struct receive_site *b)
{
    return a->first_buffer && a->first_buffer <= b->last_buffer &&
           b->first_buffer <= a->last_buffer;
}

/* Whether the send has more callers in common with the meant receive than with the wildcard. */
static bool was_sent_from_meant_call(const struct suspect *race)
{
    const struct lines *send = lines_of_send(race->send_site);
    return lines_in_common(lines_of(race->meant->stack), send) >
           lines_in_common(lines_of(race->wildcard.site->stack), send);
}

/* Its receives were first posted in place of the other's, and the same test completes them all. */
static bool refills_pool(const struct receive_site *site, const struct receive_site *pool)
{
    return site->tested_by && pool->tested_by && site->first_posted_at >= pool->first_tested_at &&
           lines_of(site->tested_by)->whole == lines_of(pool->tested_by)->whole;
}

/* One receive that is written twice: to be posted again, to drain a farm, or ahead of its loop. */
static bool is_written_twice(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site, *meant = race->meant;
    bool are_nonblocking = site->is_nonblocking && meant->is_nonblocking;
    return site != meant &&
           ((share_buffers(site, meant) &&
             (are_nonblocking || receive_site_answers(site) || site->taken_count == 1)) ||
            (are_nonblocking && refills_pool(meant, site))) &&
           !was_sent_from_meant_call(race);
}

/* The two sites gather one set: each sender has one part of it, and the parts look alike. */
static bool gather_alike(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site;
    const struct datatype *own = site->send_sites[0]->type, *other = race->send_site->type;
    if (site->rounds == race->meant->rounds &&
        site->rounds->length > senders_count(&site->rounds->senders))
        return false;
    return !senders_overlap(&site->senders, &race->meant->senders) &&
           site->rounds->matched_at == race->meant->rounds->matched_at &&
           !site->has_several_lengths && site->first_bytes == race->bytes &&
           site->has_any_tag == race->meant->has_any_tag &&
           (!own || !other || own->signature_hash == other->signature_hash) &&
           !was_sent_from_meant_call(race);
}

/* What a probe leaves to a receive from any source is known at that receive, and judged there. */
static bool has_shown_its_use(const struct receive_site *site)
{
    return site->taken_count > 0 && !site->precedes_wildcard;
}

static bool crosses_phases(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site;
    if (!race->follows_collective || dispatches(site))
        return false;
    /* Only synchronous sends let a barrier tell that a phase's messages have all been received. */
    if (race->wildcard.barrier)
        return race->concerns & CONCERN_BARRIER &&
               (!race->was_taken || site->is_polled || site->has_gone_on) &&
               (!site->has_any_tag || (site->taken_count > 0 && site->first_tag == race->tag));
    return has_shown_its_use(site) && !receive_site_is_opportunistic(site) && !site->spans_phases;
}

static enum harm harm_for_named(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site;
    bool is_opportunistic = receive_site_is_opportunistic(site);
    if (is_opportunistic && (dispatches(site) || (site->has_any_tag && race->meant->has_any_tag)))
        return HARM_NONE;
    if (!takes(site, race->send_site))
        return HARM_OTHER_SEND_SITE;
    /* The program may keep track of whose messages are still to come. */
    return is_opportunistic || dispatches(site) || receive_site_answers(site) ||
                   (!source_is_a_number(race->meant) && source_may_be_read(site))
               ? HARM_NONE
               : HARM_NAMED;
}

static bool serve_alike(const struct suspect *race)
{
    const struct receive_site *site = race->wildcard.site, *meant = race->meant;
    bool are_any_tag = site->has_any_tag && meant->has_any_tag;
    if (are_any_tag && (site->has_several_tags || site->first_tag != race->tag))
        return true;
    if (receive_site_is_opportunistic(site) && site->has_any_tag == meant->has_any_tag)
        return true;
    const struct lines *own = lines_of(site->stack), *other = lines_of(meant->stack);
    return (own->whole == other->whole && site->function == meant->function) ||
           (site->is_polled && own->innermost == other->innermost);
}

static uint64_t taken_count(const struct receive_site *site, const struct sender_site *send_site)
{
    for (unsigned index = 0; index < site->send_site_count; index++)
        if (send_site_id(site->send_sites[index]) == send_site_id(send_site))
            return site->taken_counts[index];
    return 0;
}

/* The race has gone wrong in this very run: each of two send sites has sent as many messages as one
 * of the two receive sites takes, but both have got some of both. */
static bool have_swapped(const struct receive_site *a, const struct receive_site *b)
{
    if (a->send_site_count != 2 || b->send_site_count != 2 || a->has_several_tags ||
        receive_site_answers(a) || receive_site_answers(b) || receive_site_is_opportunistic(a) ||
        share_buffers(a, b))
        return false;
    uint64_t first = a->taken_counts[0] + taken_count(b, a->send_sites[0]);
    uint64_t second = a->taken_counts[1] + taken_count(b, a->send_sites[1]);
    return first + second == a->taken_count + b->taken_count &&
           (first == a->taken_count || first == b->taken_count) &&
           lines_of_send(a->send_sites[0])->whole != lines_of_send(a->send_sites[1])->whole &&
           lines_of(a->stack)->whole != lines_of(b->stack)->whole;
}

static bool crosses_rounds(const struct suspect *race, bool is_final)
{
    const struct receive_site *site = race->wildcard.site, *meant = race->meant;
    if ((site->has_any_tag && !ignores_tags_of_rounds(site)) ||
        receive_site_is_opportunistic(site) || receive_site_is_opportunistic(meant) ||
        !rounds_are_regular(site->rounds, meant->rounds, is_final))
        return false;
    if (site->rounds == meant->rounds)
        return race->concerns & CONCERN_LATER_ROUND &&
               site->rounds->count > (site->is_polled ? 2 : 1);
    return !site->is_nonblocking || !is_written_twice(race);
}

/* An MPI_Iprobe that chooses no message, such as one that is there to let the library progress. */
static bool only_looks(const struct receive_site *site)
{
    if (!site->takes_nothing || !site->is_polled)
        return false;
    return site->leaves_messages ||
           (!site->precedes_wildcard &&
            (site->has_any_source ? !source_may_be_read(site) : site->ignores_status));
}

static enum harm harm_by_use(const struct suspect *race, bool is_final)
{
    const struct receive_site *site = race->wildcard.site, *meant = race->meant;
    if (race->concerns & (CONCERN_TOO_LONG | CONCERN_OTHER_LENGTH))
        return HARM_LENGTH;
    if (crosses_phases(race))
        return HARM_NEXT_PHASE;
    if (!(race->concerns & (CONCERN_OTHER_SITE | CONCERN_LATER_ROUND)) || !has_shown_its_use(site))
        return HARM_NONE;
    if (!meant->has_any_source)
        return harm_for_named(race);
    if (site != meant && !has_send_site(site, race->send_site, false) && !serve_alike(race) &&
        !take_alike(race) && !is_written_twice(race) && !gather_alike(race))
        return HARM_OTHER_SEND_SITE;
    if (is_final && have_swapped(site, meant))
        return HARM_SWAPPED;
    return crosses_rounds(race, is_final) ? HARM_NEXT_ROUND : HARM_NONE;
}

enum harm message_race_harm(const struct suspect *race, bool is_final)
{
    enum harm harm = harm_by_use(race, is_final);
    return harm && only_looks(race->wildcard.site) ? HARM_NONE : harm;
}
