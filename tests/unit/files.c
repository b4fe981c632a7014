/* Compares the bytes of views, and the verdicts on accesses to files, with brute force. */
#include "checks/files/verdict.h"
#include "tests/unit/datatype/random_type.h"
#include "tests/unit/datatype/suite.h"

#include <mpi.h>
#include <string.h>
#include <sys/param.h>

enum { FILE_BYTES = 2 * SAMPLE_REACH + 1, RANKS = 3, STEPS = 24 };

static struct sample sample;

/* Its view shows byte n of the data at SAMPLE_REACH + sample.offsets[n]. */
static bool make_view(struct view *view)
{
    sample_make(&sample);
    *view = (struct view){SAMPLE_REACH, sample.type};
    return sample.bytes > 0 && sample.type->extent > 0;
}

static bool mark_run(const struct run *run, void *bytes)
{
    memset((char *)bytes + (intptr_t)run->address, 1, (size_t)run->bytes);
    return true;
}

static void check_range(unsigned seed, struct view view)
{
    static char expected[FILE_BYTES], found[FILE_BYTES];
    memset(expected, 0, sizeof expected);
    memset(found, 0, sizeof found);
    int from = random_between(0, sample.bytes - 1), size = (int)sample.type->size;
    int bytes = random_between(1, random_between(1, sample.bytes - from));
    int steps[] = {bytes, size, -size, 0, random_between(-9, 9)}, step = steps[seed % 5];
    struct view_range range = {from, bytes, .count = 1};
    do {
        for (int i = from; i < from + bytes; i++)
            expected[SAMPLE_REACH + sample.offsets[i]] = 1;
        CHECK(seed, view_offset(view, from) == SAMPLE_REACH + sample.offsets[from]);
        from += step;
    } while (from >= 0 && from + bytes <= sample.bytes && random_between(0, 4) > 0 &&
             view_range_extend(view, &range, from, bytes));
    struct region region = view_region(view, range);
    region_walk(region, WALK_EVERYTHING, mark_run, found);
    CHECK(seed, memcmp(expected, found, sizeof found) == 0);
    datatype_release(region.type);
}

static void ranges_of_views_have_the_bytes_that_mpi_packs(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        struct view view;
        for (int left = make_view(&view) ? 4 : 0; left > 0; left--)
            check_range(seed, view);
        sample_free(&sample);
    }
}

/* A random run of a job, in which each step is one event of one rank. */
static struct step {
    enum { READ, WRITE, SYNC, SEND, RECEIVE } kind;
    int rank;
    uint32_t past; /* the steps that happen before it, and itself */
    int from, bytes;
} steps[STEPS];

enum verdict { CONSISTENT, LACKS_SYNC, RACES };

static struct {
    enum verdict verdict;
    int64_t offset;
} reported[STEPS][STEPS];

static void note_race(const struct file_judge *judge, const struct file_race *race)
{
    (void)judge;
    uint64_t a = race->first->checksum, b = race->second->checksum;
    reported[MIN(a, b)][MAX(a, b)].verdict = race->is_ordered ? LACKS_SYNC : RACES;
    reported[MIN(a, b)][MAX(a, b)].offset = race->offset;
}

static void simulate(struct view view, struct file_history *history)
{
    struct actor actors[RANKS];
    struct clock *at_sync[RANKS] = {NULL}, *message = NULL;
    uint32_t past[RANKS] = {0}, past_of_message = 0;
    for (int rank = 0; rank < RANKS; rank++)
        actors[rank] = (struct actor){.id = rank};
    for (int n = 0; n < STEPS; n++) {
        int rank = random_between(0, RANKS - 1), from = random_between(0, sample.bytes - 1);
        struct step *step = &steps[n];
        struct actor *actor = &actors[rank];
        *step = (struct step){random_between(READ, RECEIVE), rank, .from = from,
                              random_between(1, MIN(sample.bytes - from, 40))};
        past[rank] |= 1U << n | (step->kind == RECEIVE ? past_of_message : 0);
        step->past = past[rank];
        uint64_t now = order_event(actor);
        if (step->kind == SEND) {
            order_release(actor, &message);
            past_of_message |= past[rank];
        } else if (step->kind == RECEIVE) {
            order_acquire(actor, clock_runs(message));
        } else if (step->kind == SYNC) {
            clock_release(at_sync[rank]);
            at_sync[rank] = clock_retain(actor->known);
            VECTOR_EACH (access, &history->accesses)
                if (access->record.origin == rank)
                    access->synced_after = MIN(access->synced_after, now);
        } else {
            /* Each has a stack and data of its own, so that every pair is reported. */
            struct file_access access = {{.stack = (const void *)step,
                                          .clock = actor->known,
                                          .issued = now,
                                          .done = now,
                                          .origin = rank,
                                          .kind = step->kind == READ ? RECORD_READ : RECORD_WRITE},
                                         view,
                                         {from, step->bytes, .count = 1},
                                         .clock_at_sync = at_sync[rank],
                                         .synced_after = TIME_NEVER,
                                         .checksum = (uint64_t)n,
                                         .is_blocking = true};
            assert_true(file_history_add(history, &access));
        }
    }
    clock_release(message);
    for (int rank = 0; rank < RANKS; rank++) {
        clock_release(actors[rank].known);
        clock_release(at_sync[rank]);
    }
}

static bool happens_before(int a, int b)
{
    return steps[b].past >> a & 1;
}

static bool has_syncs_between(int a, int b)
{
    for (int first = a; first < b; first++)
        for (int second = first; second < b; second++)
            if (steps[first].kind == SYNC && steps[first].rank == steps[a].rank &&
                steps[second].kind == SYNC && steps[second].rank == steps[b].rank &&
                happens_before(first, second))
                return true;
    return false;
}

static enum verdict judge_slowly(int a, int b, int64_t *offset)
{
    const struct step *first = &steps[a], *second = &steps[b];
    *offset = INT64_MAX;
    if (first->kind > WRITE || second->kind > WRITE || first->rank == second->rank ||
        (first->kind == READ && second->kind == READ))
        return CONSISTENT;
    for (int i = first->from; i < first->from + first->bytes; i++)
        for (int j = second->from; j < second->from + second->bytes; j++)
            if (sample.offsets[i] == sample.offsets[j])
                *offset = MIN(*offset, SAMPLE_REACH + sample.offsets[i]);
    if (*offset == INT64_MAX)
        return CONSISTENT;
    if (!happens_before(a, b))
        return RACES;
    return first->kind == READ || has_syncs_between(a, b) ? CONSISTENT : LACKS_SYNC;
}

static void check_job(unsigned seed, struct view view, int counts[])
{
    struct file_history history = {0};
    memset(reported, 0, sizeof reported);
    simulate(view, &history);
    VECTOR_EACH (access, &history.accesses)
        CHECK(seed, file_access_locate(access));
    struct file_judge judge = {0, FILE_SIZE_LIMIT, .report = note_race};
    CHECK(seed, file_judge_run(&judge, history.accesses.items, history.accesses.count));
    for (int b = 0; b < STEPS; b++) {
        for (int a = 0; a < b; a++) {
            int64_t offset;
            enum verdict verdict = judge_slowly(a, b, &offset);
            CHECK(seed, reported[a][b].verdict == verdict);
            CHECK(seed, verdict == CONSISTENT || reported[a][b].offset == offset);
            counts[verdict] += offset != INT64_MAX;
        }
    }
    file_history_free(&history);
}

static void verdicts_follow_the_rules_of_consistency(void **state)
{
    (void)state;
    int counts[RACES + 1] = {0};
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        struct view view;
        if (make_view(&view))
            check_job(seed, view, counts);
        sample_free(&sample);
    }
    assert_true(counts[CONSISTENT] > 100 && counts[LACKS_SYNC] > 100 && counts[RACES] > 100);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_of_views_have_the_bytes_that_mpi_packs),
        cmocka_unit_test(verdicts_follow_the_rules_of_consistency),
    };
    MPI_Init(&argc, &argv);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures != 0;
}
