#include "checks/races/races.h"

#include "checks/races/verdict.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/races/search.h"
#include "state/replay/step.h"
#include "state/transport/channel.h"

#include <utlist.h>

enum { MAX_SEARCHES_UNDER_WAY = 16 };
/* A call site that has taken this many messages can be judged before the job ends. */
enum { ENOUGH_MESSAGES = 256 };

static const double RETRY_INTERVAL = 0.001, HOLD_TIME_LIMIT = 10, JUDGING_INTERVAL = 0.01;

/* A search that waits on this rank. */
struct held_search {
    struct held_search *prev, *next;
    struct byte_buffer bytes;
    double since;
};

static struct search search; /* the one at hand */
static struct held_search *held;
static struct suspect *under_way, *races;
static unsigned under_way_count;
static bool is_finishing;

static COLD void note_limit(enum search_result result)
{
    if (result == SEARCH_UNKNOWN)
        rank_note_limit(RULES(RULE_MESSAGE_RACE), "message-race for some wildcards",
                        "windows, files, shared memory or untracked messages may order them");
    else
        rank_note_limit(RULES(RULE_MESSAGE_RACE), "message-race for some messages",
                        "too many calls or ranks lie between the wildcard and the send");
}

static void tell_replay(const struct suspect *race)
{
    enum suspicion suspicion = message_race_harm(race, false)       ? RACE_IS_REPORTED
                               : race->wildcard.site != race->meant ? RACE_SEEMS_MEANT
                                                                    : RACE_AT_ONE_SITE;
    if (!race->was_taken &&
        (race->wildcard.state != WILDCARD_FAILED || suspicion == RACE_IS_REPORTED))
        replay_note_race(race->wildcard.replay_step,
                         peer_group_member(race->group, race->sender) - race->group->remote_first,
                         race->tag, suspicion);
}

/* Keeps a searched suspect for judging, if its class has none that says as much. One whose search
 * could not decide is kept too, for a note. */
static bool keep(struct suspect *race)
{
    struct suspect_class *class = race->class;
    if (race->result == SEARCH_ORDERED || !race->concerns || class->is_settled ||
        (!race->follows_collective && (class->has_race || race->was_taken)))
        return false;
    if (race->result == SEARCH_UNORDERED) {
        class->has_race = true;
        class->is_settled =
            race->follows_collective || !(race->concerns & (CONCERN_BARRIER | CONCERN_LATER_PHASE));
    } else if (class->has_undecided) {
        return false;
    } else {
        class->has_undecided = true;
    }
    DL_APPEND(races, race);
    return true;
}

static void conclude(void)
{
    struct suspect *suspect = under_way;
    while (suspect && suspect->search_id != search.id)
        suspect = suspect->next;
    if (!suspect)
        return;
    DL_DELETE(under_way, suspect);
    under_way_count--;
    suspect_refresh(suspect);
    suspect->result = (uint8_t)search.result;
    suspect->follows_collective = search.follows_collective;
    if (search.result == SEARCH_UNORDERED && replay_wants_races())
        tell_replay(suspect);
    if (!keep(suspect))
        suspect_free(suspect);
}

static void send_search(int rank)
{
    struct byte_buffer message = {0};
    search_write(&search, &message);
    channel_send_and_free(rank, TOPIC_RACE_SEARCH, &message);
}

static void hold(double since)
{
    struct held_search *entry = peers_allocate(sizeof *entry);
    search_write(&search, &entry->bytes);
    entry->since = since ? since : seconds_now();
    DL_APPEND(held, entry);
    if (!since && search.next != lifecycle.world_rank)
        channel_send(search.next, TOPIC_FLUSH_REQUEST, NULL, 0);
}

/* Takes the search at hand as far as this rank can. `held_since` is 0 if it has just come. */
static void go_on(double held_since)
{
    if (search.result == SEARCH_WAITS)
        search_visit(&search);
    while (search.result == SEARCH_GOES_ON && search.next == lifecycle.world_rank)
        search_visit(&search);
    if (search.result == SEARCH_WAITS &&
        (is_finishing || (held_since && seconds_now() - held_since > HOLD_TIME_LIMIT)))
        search.result = SEARCH_TOO_FAR;
    if (search.result == SEARCH_WAITS)
        hold(held_since);
    else if (search.result == SEARCH_GOES_ON)
        send_search(search.next);
    else if (search.asker != lifecycle.world_rank)
        send_search(search.asker);
    else
        conclude();
}

static void on_search(int sender, const void *bytes, size_t size)
{
    (void)sender, (void)size;
    search_read(&search, bytes);
    go_on(0);
}

void races_listen(void)
{
    is_finishing = false;
    channel_listen(TOPIC_RACE_SEARCH, on_search);
}

static void retry_held(void)
{
    struct held_search *list = held, *entry, *next;
    held = NULL;
    DL_FOREACH_SAFE (list, entry, next) {
        search_read(&search, entry->bytes.bytes);
        go_on(entry->since);
        byte_buffer_free(&entry->bytes);
        free(entry);
    }
}

static void start_searches(void)
{
    static uint64_t search_count;
    for (struct suspect *suspect;
         (suspect = new_suspects) && under_way_count < MAX_SEARCHES_UNDER_WAY;) {
        DL_DELETE(new_suspects, suspect);
        if (suspect->class->is_settled && !replay_wants_races()) {
            suspect_free(suspect);
            continue;
        }
        DL_APPEND(under_way, suspect);
        under_way_count++;
        suspect_refresh(suspect);
        search_begin(&search, suspect);
        search.id = suspect->search_id = ++search_count;
        go_on(0);
    }
}

static bool can_be_judged_early(const struct suspect *race)
{
    if (race->concerns & (CONCERN_TOO_LONG | CONCERN_OTHER_LENGTH | CONCERN_BARRIER))
        return race->wildcard.state != WILDCARD_MATCHED;
    return race->wildcard.site->taken_count >= ENOUGH_MESSAGES &&
           (!race->meant->has_any_source || race->meant->taken_count >= ENOUGH_MESSAGES);
}

/* A race that seems intended is judged once more at the end. */
static void judge(bool is_final)
{
    struct suspect *race, *next;
    DL_FOREACH_SAFE (races, race, next) {
        if (race->wildcard.state == WILDCARD_MATCHED)
            suspect_refresh(race);
        if (!is_final &&
            (race->was_judged || race->result != SEARCH_UNORDERED || !can_be_judged_early(race)))
            continue;
        race->was_judged = true;
        enum harm harm =
            rule_enabled(RULE_MESSAGE_RACE) ? message_race_harm(race, is_final) : HARM_NONE;
        if (harm && race->result == SEARCH_UNORDERED)
            message_race_report(race, harm);
        else if (harm && !race->class->has_race)
            note_limit(race->result);
        if (harm || is_final) {
            DL_DELETE(races, race);
            suspect_free(race);
        }
    }
}

void races_advance_slowly(double now)
{
    static double retried_at, judged_at;
    if (held && (is_finishing || now - retried_at > RETRY_INTERVAL)) {
        retried_at = now;
        retry_held();
    }
    start_searches();
    if (races && !is_finishing && now - judged_at > JUDGING_INTERVAL) {
        judged_at = now;
        judge(false);
    }
}

bool races_are_done(struct wait *wait)
{
    (void)wait;
    is_finishing = true;
    return !new_suspects && !under_way;
}

/* The first wildcard of two that could take each other's messages gets the finding. */
static int compare_races(const struct suspect *a, const struct suspect *b)
{
    if (a->follows_collective != b->follows_collective)
        return b->follows_collective - a->follows_collective;
    return (a->number > b->number) - (a->number < b->number);
}

void races_end(void)
{
    if (is_finishing && (new_suspects || under_way)) {
        note_limit(SEARCH_TOO_FAR);
        new_suspects = under_way = NULL; /* MPI may be started again */
        under_way_count = 0;
    }
    DL_SORT(races, compare_races);
    judge(true);
}
