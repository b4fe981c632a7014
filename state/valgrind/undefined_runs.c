
/* Finds the undefined bytes of a region, and joins regular series of them. */
#include "state/valgrind/definedness.h"

struct listing {
    struct undefined_runs *undefined;
    const struct run *run;
    int64_t offset, length; /* undefined bytes that may go on in the next range */
};

static bool add_run(struct undefined_runs *undefined, int64_t offset, int64_t length)
{
    for (int64_t i = undefined->run_count - 1; i >= 0; i--) {
        struct undefined_run *run = &undefined->runs[i];
        if (run->length != length)
            continue;
        if (run->repeats == 1)
            run->stride = offset - run->offset;
        if (offset == run->offset + run->repeats * run->stride) {
            run->repeats++;
            return true;
        }
    }
    if (undefined->run_count == UNDEFINED_RUNS_MAX)
        return false;
    undefined->runs[undefined->run_count++] = (struct undefined_run){offset, length, 0, 1};
    return true;
}

static bool list_bytes(char *address, size_t size, enum definedness state, void *context)
{
    struct listing *listing = context;
    if (state != BYTES_UNDEFINED)
        return true;
    int64_t offset = listing->run->packed_offset + (address - listing->run->address);
    if (offset != listing->offset + listing->length) {
        if (listing->length > 0 && !add_run(listing->undefined, listing->offset, listing->length))
            return false;
        listing->offset = offset;
        listing->length = 0;
    }
    listing->length += (int64_t)size;
    return true;
}

static bool list_run(const struct run *run, void *context)
{
    struct listing *listing = context;
    listing->run = run;
    return definedness_walk(run->address, run->bytes, list_bytes, listing);
}

size_t undefined_runs_find(struct region region, struct undefined_runs *undefined)
{
    undefined->run_count = 0;
    struct listing listing = {.undefined = undefined};
    if (region_walk(region, WALK_EVERYTHING, list_run, &listing) && listing.length > 0)
        add_run(undefined, listing.offset, listing.length);
    return undefined->run_count ? offsetof(struct undefined_runs, runs[undefined->run_count]) : 0;
}
