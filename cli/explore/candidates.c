#include "cli/explore/candidates.h"

#include "base/hashing.h"
#include "base/json.h"
#include "cli/explore/planning.h"

#include <time.h>

/* Of one job in one run. The rest are only counted. */
enum { CANDIDATES_PER_SITE_MAX = 1000, SECONDS_TO_COUNT = 2 };

/* A rank's history is the sequence of its wildcards' matches. This has a hash for each length. */
typedef VECTOR(uint64_t) history;

struct past_job {
    int job;
    VECTOR(history) ranks;
};

struct site {
    uint64_t hash;
    size_t runs, listed;
    bool has_failed;
    UT_hash_handle hh;
};

struct candidate {
    const char *record;
    struct plan_item change;
    struct wildcard wildcard;
    struct site *site;
    enum suspicion suspicion;
    size_t past_job;
    size_t length; /* of its rank's history with the change, and the hash of that */
    uint64_t history;
    bool is_combination; /* its rank has had that history, but perhaps not along with the others' */
};

static VECTOR(struct past_job) past_jobs;
static VECTOR(struct candidate) candidates;
static struct site *sites;
static json_t *known; /* has the hashes of candidates, and of plans, as keys */
static size_t unlisted;

static bool is_new(uint64_t hash)
{
    known = known ?: json_object();
    return !json_object_get(known, json_hash(hash).text) &&
           json_object_set_new(known, json_hash(hash).text, json_true()) == 0;
}

static struct site *site_of(uint64_t hash)
{
    struct site *site;
    HASH_FIND_OR_ADD(sites, hash, hash, site);
    return exit_if_null(site);
}

static uint64_t extend(uint64_t hash, int source, int tag)
{
    return hash_number(hash, (uint64_t)source << 32 | (uint32_t)tag);
}

static bool has_history(const struct past_job *past, int job, size_t rank, size_t length,
                        uint64_t hash)
{
    return past->job == job && rank < past->ranks.count && length < past->ranks.items[rank].count &&
           past->ranks.items[rank].items[length] == hash;
}

static bool any_has_history(const struct candidate *candidate)
{
    VECTOR_EACH (past, &past_jobs)
        if (has_history(past, candidate->change.job, candidate->change.rank, candidate->length,
                        candidate->history))
            return true;
    return false;
}

static size_t count_wildcards_before(const struct rank_execution *rank, uint64_t position)
{
    size_t low = 0, high = rank->wildcards.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool is_before = rank->wildcards.items[middle].position < position;
        *(is_before ? &low : &high) = middle + is_before;
    }
    return low;
}

/* False if the record lacks the step. */
static bool find_step(const struct rank_execution *rank, uint64_t step, struct wildcard *found)
{
    const struct wildcard *wildcard = execution_find_wildcard(rank, step);
    if (wildcard)
        *found = *wildcard;
    for (size_t index = 0; !wildcard && index < rank->polls.count; index++) {
        const struct failed_polls *polls = &rank->polls.items[index];
        if (step - polls->first_step < polls->count) {
            *found = (struct wildcard){step, .position = polls->position};
            return true;
        }
    }
    return wildcard;
}

/* `others` is a hash of the other ranks' histories, or 0 if they are all empty. */
static void add_race(const struct execution *execution, int rank, const struct race *race,
                     const char *record, uint64_t others)
{
    struct candidate candidate = {
        record,
        {PLAN_CHANGE, execution->job, rank, race->step, race->source, race->tag},
        .suspicion = race->suspicion,
        .past_job = past_jobs.count - 1};
    const struct rank_execution *own = &execution->ranks.items[rank];
    if (!find_step(own, race->step, &candidate.wildcard))
        return;
    size_t before = count_wildcards_before(own, candidate.wildcard.position);
    uint64_t earlier = past_jobs.items[candidate.past_job].ranks.items[rank].items[before];
    /* To find a message sooner is an outcome of its own, though the history may be the same. */
    bool is_failed_probe = !execution_find_wildcard(own, race->step);
    candidate.length = before + 1;
    candidate.history = extend(earlier + is_failed_probe, race->source, race->tag);
    candidate.is_combination = any_has_history(&candidate);
    candidate.site = site_of(candidate.wildcard.site);
    if ((candidate.is_combination && !others) || candidate.site->has_failed)
        return;
    if (candidate.site->listed >= CANDIDATES_PER_SITE_MAX) {
        unlisted += !candidate.is_combination;
    } else if (is_new(hash_number(candidate.history + others, extend(0, execution->job, rank)))) {
        candidate.site->listed++;
        MUST_PUSH(&candidates, candidate);
    }
}

/* Of a rank's history in the latest job; 0 if that is empty. */
static uint64_t hash_whole(size_t rank)
{
    const history *own = &past_jobs.items[past_jobs.count - 1].ranks.items[rank];
    return own->count > 1 ? hash_number(own->items[own->count - 1], rank) : 0;
}

void candidates_add(const struct execution *execution, const char *record)
{
    struct past_job past = {.job = execution->job};
    VECTOR_EACH (rank, &execution->ranks) {
        history own = {0};
        uint64_t hash = 0;
        MUST_PUSH(&own, hash);
        VECTOR_EACH (wildcard, &rank->wildcards)
            MUST_PUSH(&own, hash = extend(hash, wildcard->is_matched ? wildcard->source : -1,
                                          wildcard->tag));
        MUST_PUSH(&past.ranks, own);
    }
    MUST_PUSH(&past_jobs, past);
    uint64_t all = 0;
    for (size_t rank = 0; rank < past.ranks.count; rank++)
        all += hash_whole(rank);
    for (struct site *site = sites; site; site = site->hh.next)
        site->listed = 0;
    VECTOR_EACH (own, &execution->ranks) {
        int rank = (int)(own - execution->ranks.items);
        VECTOR_EACH (race, &own->races)
            if (record)
                add_race(execution, rank, race, record, all - hash_whole(rank));
    }
}

/* Candidates of one run tend to follow each other. */
static const struct execution *execution_of(const struct candidate *candidate)
{
    static struct execution execution;
    static size_t loaded = SIZE_MAX;
    if (loaded != candidate->past_job) {
        execution_free(&execution);
        execution_read(&execution, candidate->record, candidate->change.job);
        loaded = candidate->past_job;
    }
    return &execution;
}

/* Whether the plan asks for anything that no run has had, and no plan has asked for. */
static bool is_untried(const struct candidate *candidate, const replay_plan *plan)
{
    const struct execution *execution = execution_of(candidate);
    const struct past_job *origin = &past_jobs.items[candidate->past_job];
    size_t size = execution->ranks.count;
    struct demand {
        uint64_t length, history;
    } *demands = exit_if_null(calloc(size, sizeof *demands));
    VECTOR_EACH (item, plan) {
        const struct rank_execution *rank = &execution->ranks.items[item->rank];
        const struct wildcard *freed =
            item->kind == PLAN_FREE ? execution_find_wildcard(rank, item->number) : NULL;
        struct demand *demand = &demands[item->rank];
        if (item->kind == PLAN_CUT)
            demand->length = count_wildcards_before(rank, item->number);
        else if (freed && (size_t)(freed - rank->wildcards.items) < demand->length)
            demand->length = freed - rank->wildcards.items;
        demand->history = origin->ranks.items[item->rank].items[demand->length];
    }
    demands[candidate->change.rank] = (struct demand){candidate->length, candidate->history};
    bool is_untried = is_new(XXH64(demands, size * sizeof *demands, execution->job));
    VECTOR_EACH (past, &past_jobs) {
        size_t rank = 0;
        while (rank < size &&
               has_history(past, execution->job, rank, demands[rank].length, demands[rank].history))
            rank++;
        is_untried &= rank < size;
    }
    free(demands);
    return is_untried;
}

/* False if it needs no run. */
static bool prepare(const struct candidate *candidate, struct trial *trial)
{
    const struct execution *execution = execution_of(candidate);
    if (execution->ranks.count != past_jobs.items[candidate->past_job].ranks.count)
        return false; /* its record has been removed */
    replay_plan plan = plan_around(execution, candidate->change, candidate->wildcard.position);
    bool needs_run = is_untried(candidate, &plan);
    if (needs_run)
        *trial = (struct trial){candidate->record, plan, candidate->change, candidate->wildcard};
    else
        free(plan.items);
    return needs_run;
}

/* Among equals, the places take turns, so that one long loop does not get all the runs. */
static bool goes_first(const struct candidate *a, const struct candidate *b)
{
    if (a->is_combination != b->is_combination)
        return b->is_combination;
    return a->suspicion != b->suspicion ? a->suspicion > b->suspicion
                                        : a->site->runs < b->site->runs;
}

bool candidates_take(struct trial *trial)
{
    while (candidates.count) {
        struct candidate *best = candidates.items;
        VECTOR_EACH (candidate, &candidates)
            best = goes_first(candidate, best) ? candidate : best;
        if (!best->is_combination && (best->is_combination = any_has_history(best)))
            continue;
        struct candidate taken = *best;
        memmove(best, best + 1, (--candidates.count - (best - candidates.items)) * sizeof *best);
        if (prepare(&taken, trial)) {
            taken.site->runs++;
            return true;
        }
    }
    return false;
}

void candidates_drop_site(uint64_t site)
{
    size_t kept = 0;
    site_of(site)->has_failed = site; /* 0 stands for any probe that failed */
    VECTOR_EACH (candidate, &candidates)
        if (!candidate->site->has_failed)
            candidates.items[kept++] = *candidate;
    candidates.count = kept;
}

bool candidates_need(const char *record)
{
    VECTOR_EACH (candidate, &candidates)
        if (candidate->record == record)
            return true;
    return false;
}

size_t candidates_count_remaining(void)
{
    size_t count = unlisted;
    clock_t until = clock() + SECONDS_TO_COUNT * CLOCKS_PER_SEC;
    VECTOR_EACH (candidate, &candidates) {
        struct trial trial = {0};
        count += clock() > until || prepare(candidate, &trial);
        VECTOR_FREE(&trial.plan);
    }
    return count;
}
