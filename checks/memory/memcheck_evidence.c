#include "checks/memory/evidence.h"

#include "base/arch/processor.h"
#include "state/valgrind/definedness.h"

#include <sys/param.h>
#include <valgrind/memcheck.h>

enum { CHUNK_BYTES = 4096, UNDEFINED = 0xff };

struct search {
    struct evidence *evidence;
    bool wants_defined;
};

/* Memcheck's own reports are off during a checked call. */
static bool run_is_defined(const struct run *run, void *context)
{
    (void)context;
    return !VALGRIND_CHECK_MEM_IS_DEFINED(run->address, run->bytes);
}

static bool is_padding(const struct basic_type *basic, int64_t offset)
{
    return scalar_is_real(basic) && scalar_size(basic) == sizeof(long double) &&
           offset % (int64_t)sizeof(long double) >= LONG_DOUBLE_DATA_BYTES;
}

/* Stops at the first byte that has a defined bit, or an undefined one. */
static bool seek(const struct run *run, void *context)
{
    const struct search *search = context;
    unsigned char bits[CHUNK_BYTES];
    for (int64_t done = 0; done < run->bytes; done += CHUNK_BYTES) {
        int64_t bytes = MIN(run->bytes - done, CHUNK_BYTES);
        if (!search->wants_defined && !VALGRIND_CHECK_MEM_IS_DEFINED(run->address + done, bytes))
            continue;
        if (!definedness_read(run->address + done, bytes, bits))
            return false;
        for (int64_t i = 0; i < bytes; i++) {
            if (bits[i] == (search->wants_defined ? UNDEFINED : 0) ||
                is_padding(run->basic, done + i))
                continue;
            if (!search->wants_defined)
                search->evidence->first =
                    position_of(search->evidence, run, (uintptr_t)run->address + done + i);
            return false;
        }
    }
    return true;
}

void evidence_from_memcheck(struct evidence *evidence)
{
    if (evidence_walk(evidence, run_is_defined, NULL))
        return;
    evidence_walk(evidence, seek, &(struct search){evidence, false});
    struct position *first = &evidence->first;
    /* Passing on what arrived unwritten is no new error; reducing it is. */
    if (first->is_found && !evidence->buffer->is_reduced &&
        definedness_origin((void *)first->address).kind == ORIGIN_RECEIVED)
        first->is_found = false;
    evidence->is_whole =
        first->is_found && evidence_walk(evidence, seek, &(struct search){evidence, true});
}

struct visit {
    unwritten_visitor *visit;
    void *context;
    const struct run *run;
};

static bool visit_range(char *address, size_t size, enum definedness definedness, void *context)
{
    const struct visit *visit = context;
    if (definedness == BYTES_UNDEFINED &&
        !is_padding(visit->run->basic, address - visit->run->address))
        visit->visit(visit->run, (uintptr_t)address, (uintptr_t)address + size, visit->context);
    return true;
}

static bool visit_run(const struct run *run, void *context)
{
    ((struct visit *)context)->run = run;
    return definedness_walk(run->address, run->bytes, visit_range, context);
}

void evidence_visit_undefined(struct evidence *evidence, unwritten_visitor *visit, void *context)
{
    evidence_walk(evidence, visit_run, &(struct visit){visit, context, NULL});
}
