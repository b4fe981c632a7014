/* A rank's clock stands for all its threads. Where an access is not ordered with the call by which
 * another thread gives or takes order, this adds a second record of it: one that knows less of the
 * other ranks, or that ends later. The target then judges it like any other. */
#include "base/hash_mix.h"
#include "checks/rma/threads/parts.h"
#include "state/lifecycle.h"
#include "state/rma/records/pending.h"
#include "state/rma/threads/gaps.h"

#include <sys/param.h>

enum { MAX_TAKERS = 64, MAX_UNRELEASED = 1024, MAX_LOOKS = 16 };

/* A call that has taken order, and all that the rank knew after it. */
static struct taker {
    struct thread_call call;
    struct clock *known;
} * takers; /* a ring */
static uint64_t first_taker, taker_count;
static struct clock *known_to_all; /* before the first of those */

/* The calls under way, and the last of them to begin. */
static struct {
    unsigned count;
    struct thread_call last;
} giving, taking;
static int unseen_count;

/* An access that no call which gives order has followed yet. */
struct unreleased {
    struct thread_access access; /* its record has the rank's clock */
    struct rma_target *owner;
    struct clock *early_clock; /* the thread's, if that is less */
    uint8_t early_gap, late_gap, looks;
    bool may_be_late;
};

static VECTOR(struct unreleased) unreleased;
static bool has_late_accesses;

static void assign_clock(struct clock **clock, struct clock *value)
{
    clock_retain(value);
    clock_release(*clock);
    *clock = value;
}

static struct clock *latest_known(void)
{
    return first_taker < taker_count ? takers[(taker_count - 1) % MAX_TAKERS].known : known_to_all;
}

/* Whether the rank has learnt something of others since it had this clock. */
static bool has_news_for(struct clock *clock)
{
    if (clock == order_process.known)
        return false;
    clock_retain(clock);
    clock_add(&clock, (struct stamp){order_process.id, order_process.now});
    bool has_news = clock_join(&clock, clock_runs(order_process.known));
    clock_release(clock);
    return has_news;
}

static void assume_known_to_all(void)
{
    first_taker = taker_count;
    assign_clock(&known_to_all, order_process.known);
}

/* Any thread may follow news that came with a call that was not noted. */
static void catch_up(void)
{
    if (taking.count == 0 && has_news_for(latest_known()))
        assume_known_to_all();
}

void across_ranks_count_unseen(int change)
{
    unseen_count += change;
    assume_known_to_all();
}

static void add_taker(const struct moment *moment)
{
    struct taker *last = first_taker < taker_count ? &takers[(taker_count - 1) % MAX_TAKERS] : NULL;
    if (last && last->known == order_process.known &&
        last->call.event.task == moment->call.event.task)
        return;
    if (!takers && !(takers = calloc(MAX_TAKERS, sizeof *takers))) {
        assign_clock(&known_to_all, order_process.known);
        return;
    }
    struct taker *taker = &takers[taker_count++ % MAX_TAKERS];
    if (taker_count - first_taker > MAX_TAKERS) {
        assign_clock(&known_to_all, taker->known);
        first_taker++;
    }
    taker->call = moment->call;
    assign_clock(&taker->known, order_process.known);
}

static uint8_t gap_between(const struct moment *access, const struct thread_call *call,
                           bool is_late)
{
    const struct task_origin origins[] = {access->call.event.origin, call->event.origin};
    return thread_gaps_add(
        (struct thread_gap){{lifecycle.world_rank, (uint16_t)(call->function - functions),
                             .is_late = is_late, .kinds = {origins[0].kind, origins[1].kind}},
                            call->stack,
                            {task_origin_stack(origins[0]), task_origin_stack(origins[1])}});
}

/* Threads often compute while one communicates, and checks/evidence/ takes long to rule an order
 * out. So it is asked about a pair of places at first, and then seldom. */
static bool is_worth_evidence(const struct thread_call *earlier, const struct moment *later)
{
    enum { PAIR_BITS = 10, EAGER_ASKS = 32, ASK_PERIOD = 256 };
    static struct asks {
        uint64_t pair, count;
    } table[1 << PAIR_BITS];
    if (moment_follows(later, earlier))
        return true;
    uint64_t pair = hash_pair((uintptr_t)earlier->stack, (uintptr_t)later->call.stack);
    struct asks *asks = &table[hash_slot(pair, PAIR_BITS)];
    *asks = (struct asks){pair, asks->pair == pair ? asks->count + 1 : 0};
    return asks->count < EAGER_ASKS || asks->count % ASK_PERIOD == 0;
}

/* A thread knows all that the rank did after the last call that it may follow. */
static void find_early_clock(struct unreleased *entry)
{
    const struct moment *moment = &entry->access.moment;
    const struct thread_call *missed = &taking.last;
    struct clock *known = known_to_all;
    for (uint64_t number = taker_count; number-- > first_taker;) {
        const struct taker *taker = &takers[number % MAX_TAKERS];
        if (!is_worth_evidence(&taker->call, moment) || !threads_lack_order(&taker->call, moment)) {
            known = taker->known;
            break;
        }
        missed = &taker->call;
    }
    if (!has_news_for(known))
        return;
    entry->early_clock = clock_retain(known ? known : &clock_empty);
    entry->early_gap = gap_between(moment, missed, false);
}

/* The clock is a new one, so that the record joins no other. By its own time, it follows all that
 * any thread of the rank may have acquired through window memory. */
static void add_record(const struct unreleased *entry, const struct clock *known, uint64_t done,
                       uint8_t gap)
{
    struct access_record record = entry->access.record;
    record.clock = NULL;
    clock_join(&record.clock, clock_runs(known));
    clock_add(&record.clock, (struct stamp){order_process.id, MAX(record.issued, 1)});
    record.done = done;
    record.gap = gap;
    datatype_retain(record.type);
    rma_history_add(entry->owner, &record);
}

static void add_early_record(struct unreleased *entry, uint64_t done)
{
    if (entry->early_clock)
        add_record(entry, entry->early_clock, done, entry->early_gap);
    assign_clock(&entry->early_clock, NULL);
}

/* Its thread may have released a flag or a lock after it, which must still cover it. */
static void add_late_record(struct unreleased *entry, uint64_t done)
{
    if (entry->late_gap == NO_GAP)
        return;
    add_record(entry, entry->access.record.clock, order_event(&order_process), entry->late_gap);
    possible_postpone_releases(done);
}

static void release(struct unreleased *entry)
{
    record_release(&entry->access.record);
    clock_release(entry->access.moment.known);
    clock_release(entry->early_clock);
}

/* Before a call that gives order, or with NULL before one that follows everything. Returns whether
 * the access is still unreleased. */
static bool judge(struct unreleased *entry, const struct moment *giver, bool is_barrier)
{
    if (giver && !is_worth_evidence(&entry->access.moment.call, giver))
        giver = NULL;
    struct missing_order missing =
        threads_find_missing_order(&entry->access, giver ? giver : &(struct moment){0});
    bool may_stay = giver && ++entry->looks < MAX_LOOKS;
    if (!missing.done)
        return may_stay;
    add_early_record(entry, missing.done);
    bool is_late = may_stay && missing.evidence && entry->may_be_late;
    /* After a barrier the other ranks forget the accesses that it may race with. */
    if (!is_late || is_barrier)
        add_late_record(entry, missing.done);
    if (is_late && entry->late_gap == NO_GAP)
        entry->late_gap = gap_between(&entry->access.moment, &giver->call, true);
    has_late_accesses |= is_late;
    return is_late;
}

static void judge_all(const struct moment *giver, bool is_barrier)
{
    size_t left = 0;
    has_late_accesses = false;
    VECTOR_EACH (entry, &unreleased) {
        if (judge(entry, giver, is_barrier))
            unreleased.items[left++] = *entry;
        else
            release(entry);
    }
    unreleased.count = left;
}

void across_ranks_begin(const struct moment *moment, bool gives, bool takes, bool is_barrier)
{
    if (takes) {
        catch_up();
        taking.count++;
        taking.last = moment->call;
    }
    if (gives) {
        judge_all(moment, is_barrier);
        giving.count++;
        giving.last = moment->call;
    }
}

void across_ranks_end(const struct moment *taker, bool gives, bool takes)
{
    giving.count -= gives;
    taking.count -= takes;
    if (taker)
        add_taker(taker);
}

uint8_t across_ranks_gap_of_now(const struct moment *moment)
{
    const struct thread_call *call = &taking.last;
    if (taking.count == 0 || call->event.thread == moment->call.event.thread)
        return NO_GAP;
    /* A receive may well be that of a thread which does nothing else. */
    enum descriptor descriptor = call->function->descriptor;
    return descriptor == DESCRIPTOR_COLLECTIVE || descriptor == DESCRIPTOR_WINDOW_SYNC
               ? gap_between(moment, call, false)
               : NO_GAP;
}

/* The last of a series of like accesses races with whatever the others are too late for. */
static struct unreleased *find_repeated(const struct thread_access *access)
{
    enum { REPEAT_DEPTH = 4 };
    for (size_t age = 1; age <= MIN(unreleased.count, REPEAT_DEPTH); age++) {
        struct unreleased *old = &unreleased.items[unreleased.count - age];
        if (old->looks == 0 && records_are_alike(&old->access.record, &access->record) &&
            old->access.rank == access->rank && old->access.record.clock == order_process.known &&
            old->access.moment.call.event.task == access->moment.call.event.task)
            return old;
    }
    return NULL;
}

void across_ranks_add_access(const struct thread_access *access, struct rma_target *owner,
                             unsigned doubts)
{
    if (!owner->window->group || !access->moment.call.event.stamp.time || unseen_count > 0)
        return;
    catch_up();
    struct unreleased entry = {*access, owner, .may_be_late = doubts & MAY_BE_LATE};
    entry.access.record.clock = clock_retain(order_process.known);
    datatype_retain(access->record.type);
    clock_retain(access->moment.known);
    if (doubts & MAY_BE_EARLY)
        find_early_clock(&entry);
    if (!access->ended_by) {
        add_early_record(&entry, access->record.done);
        /* That call has looked at the accesses, but its clock may not have left yet. */
        if (entry.may_be_late && giving.count > 0 &&
            giving.last.event.thread != access->moment.call.event.thread) {
            entry.late_gap = gap_between(&access->moment, &giving.last, true);
            has_late_accesses = true;
        }
    }
    struct unreleased *repeated = entry.may_be_late ? find_repeated(access) : NULL;
    if (repeated && !repeated->early_clock && repeated->owner == owner) {
        release(repeated);
        *repeated = entry;
    } else if (!entry.may_be_late || unreleased.count == MAX_UNRELEASED ||
               !VECTOR_PUSH(&unreleased, entry)) {
        release(&entry);
    }
}

void across_ranks_settle(bool is_alone)
{
    if (is_alone && unseen_count > 0)
        across_ranks_count_unseen(-unseen_count);
    judge_all(NULL, false);
}

void across_ranks_forget_window(const struct rma_window *gone)
{
    size_t left = 0;
    VECTOR_EACH (entry, &unreleased) {
        if (entry->owner->window == gone)
            release(entry);
        else
            unreleased.items[left++] = *entry;
    }
    unreleased.count = left;
}

bool across_ranks_have_late_accesses(void)
{
    return has_late_accesses;
}
