#include "checks/rma/loads_stores.h"

#include "base/thread_block.h"
#include "checks/report.h"
#include "checks/rma/accesses.h"
#include "report/rank.h"
#include "state/datatype/intersection.h"
#include "state/lifecycle.h"
#include "state/rma/attachments.h"
#include "state/rma/order/signals.h"
#include "state/rma/records/history.h"
#include "state/rma/records/tracks.h"
#include "state/thread.h"

#include <errno.h>
#include <inttypes.h>

enum { KNOWN_TERRAINS = 8, PENDING_VISITS = 256, NEARBY_BYTES = 4096 };

atomic_bool loads_stores_are_watched;

static struct instrument_link *probes;

static _Thread_local struct {
    unsigned oldest[2];
    struct terrain known[2][KNOWN_TERRAINS]; /* for loads, and for stores */
} * here;
static _Thread_local bool is_busy; /* so this is a signal handler */

/* Narrows a terrain to the holds around an access. */
struct survey {
    uintptr_t low, high; /* of the access */
    struct terrain terrain;
    int visits_left;
    struct pending_buffer touched; /* a copy; its function is NULL if there is none */
    uintptr_t first_touched;
};

static bool survey_hold(struct pending_buffer *pending_buffer, void *context)
{
    struct survey *survey = context;
    struct terrain *terrain = &survey->terrain;
    bool has_left_scope =
        pending_buffer->frame_slot && *pending_buffer->frame_slot != pending_buffer->frame_return;
    if (pending_buffer->is_partitioned || pending_buffer->is_reported || pending_buffer->is_gone ||
        has_left_scope)
        return --survey->visits_left > 0;
    uintptr_t next = pending_buffer->low;
    if (pending_buffer->low < survey->high && survey->low < pending_buffer->high) {
        if (region_intersects_range(pending_buffer->region, survey->low, survey->high,
                                    &survey->first_touched)) {
            pending_buffer->is_reported = true;
            survey->touched = *pending_buffer;
            return false;
        }
        terrain->low = survey->low;
        if (!region_intersects_range(pending_buffer->region, survey->high, pending_buffer->high,
                                     &next))
            next = terrain->high;
    }
    if (pending_buffer->high <= survey->low && pending_buffer->high > terrain->low)
        terrain->low = pending_buffer->high;
    else if (pending_buffer->high > survey->low && next < terrain->high)
        terrain->high = next;
    return --survey->visits_left > 0;
}

static COLD void report_touched(const struct program_access *access, const struct survey *survey)
{
    const struct pending_buffer *pending_buffer = &survey->touched;
    struct finding *finding = finding_begin(RULE_BUFFER_IN_USE, NULL,
                                            stack_capture(access->return_address, access->frame));
    if (!finding)
        return;
    finding_message(finding, "the program %s a buffer that a pending %s owns",
                    access->is_store ? "writes to" : "reads", pending_buffer->function->name);
    struct element element;
    if (region_element_holding(pending_buffer->region, survey->first_touched, &element))
        finding_detail(finding, "%s: element %" PRId64 " (%s), which MPI may still %s",
                       pending_buffer->parameter, element.index, element.basic->name,
                       pending_buffer->access & ACCESS_WRITE ? "write" : "read");
    finding_related(finding, "pending operation started here", THIS_RANK, pending_buffer->stack);
    if (pending_buffer->is_rma)
        finding_help(finding, "first complete the call locally: flush it, wait for its request, or "
                              "close its epoch");
    finding_emit(finding);
}

static void survey_holds(const struct program_access *access, struct terrain *terrain)
{
    unsigned usages = USAGE_BIT(USAGE_WRITTEN) | USAGE_BIT(USAGE_RMA_WRITTEN);
    if (access->is_store)
        usages |= USAGE_BIT(USAGE_READ) | USAGE_BIT(USAGE_RMA_READ);
    uintptr_t low = access->address, high = low + access->size;
    struct survey survey = {low, high, *terrain, PENDING_VISITS, .touched = {0}};
    pending_visit_usages(usages, terrain->low, terrain->high, survey_hold, &survey);
    if (survey.visits_left == 0) {
        if (survey.terrain.low + NEARBY_BYTES < low)
            survey.terrain.low = low - NEARBY_BYTES;
        if (survey.terrain.high > high + NEARBY_BYTES)
            survey.terrain.high = high + NEARBY_BYTES;
        survey.visits_left = INT32_MAX;
        pending_visit_usages(usages, survey.terrain.low, survey.terrain.high, survey_hold, &survey);
    }
    *terrain = survey.terrain;
    if (survey.touched.function) {
        report_touched(access, &survey);
        *terrain = (struct terrain){low, high, 0, terrain->is_window};
    }
}

static void narrow(struct terrain *terrain, uintptr_t address, uintptr_t low, uintptr_t high)
{
    terrain->is_window |= low <= address && address < high;
    const uintptr_t edges[] = {low, high};
    for (unsigned i = 0; i < LENGTH_OF(edges); i++) {
        if (edges[i] <= address && edges[i] > terrain->low)
            terrain->low = edges[i];
        else if (edges[i] > address && edges[i] < terrain->high)
            terrain->high = edges[i];
    }
}

/* The memory around `address` that is in the same windows. */
static struct terrain survey_windows(uintptr_t address)
{
    struct terrain terrain = {0, INTPTR_MAX, terrain_generation, false};
    lock_acquire(&rma_lock);
    for (const struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        uintptr_t base = (uintptr_t)rma->window->base;
        for (int rank = 0; rma->segments && rank < rma->window->size; rank++)
            narrow(&terrain, address, rma->segments[rank].low, rma->segments[rank].high);
        if (!rma->attachments) {
            narrow(&terrain, address, base, base + rma->window->bytes);
            continue;
        }
        const struct attachment_list *live = &rma->attachments->live;
        const struct attachment *next = attachments_from(rma->attachments, (int64_t)address);
        size_t index = next ? (size_t)(next - live->items) : live->count;
        for (size_t i = index > 0 ? index - 1 : 0; i <= index && i < live->count; i++)
            narrow(&terrain, address, live->items[i].low, live->items[i].high);
    }
    lock_release(&rma_lock);
    return terrain;
}

/* Whose part of the window holds [low, high), or NULL. `*base` is where that part starts. */
static struct rma_target *owner_of(struct rma_window *rma, int64_t low, int64_t high, int64_t *base)
{
    *base = (intptr_t)rma->window->base;
    if (rma_window_meets(rma, low, high))
        return rma_window_self(rma);
    for (int rank = 0; rma->segments && rank < rma->window->size; rank++) {
        *base = rma->segments[rank].low;
        if (*base <= low && high <= rma->segments[rank].high)
            return rma_target(rma, rank);
    }
    return NULL;
}

/* A load may be of a flag that another rank set. */
static void note_loaded(int64_t low, int64_t high)
{
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        int64_t base;
        const struct rma_target *owner = owner_of(rma, low, high, &base);
        if (owner)
            signal_value_seen(rma, owner->rank, low - base, high - base);
    }
}

static void on_record(const struct access_record *bare)
{
    int64_t bytes = bare->high - bare->low;
    if (bare->kind == RECORD_READ && bytes <= FLAG_ARRAY_MAX_BYTES)
        note_loaded(bare->low, bare->high);
    struct access_record record = *bare;
    record.origin = lifecycle.world_rank;
    record.issued = record.done = timeline_tick();
    for (struct rma_window *rma = rma_windows; rma; rma = rma->next) {
        int64_t base;
        struct rma_target *owner = owner_of(rma, bare->low, bare->high, &base);
        if (!owner)
            continue;
        record.low = bare->low - base + rma_target_base(owner);
        record.high = record.low + bytes;
        record.window = rma;
        record.view = NULL;
        accesses_note_local(&record, owner);
        if (!rma->circle)
            continue;
        record_retain(&record);
        record.view = rma_history_view();
        rma_history_add(owner, &record);
    }
}

static void track(const struct program_access *access, const struct terrain *terrain)
{
    lock_acquire(&rma_lock);
    timeline.before_event = tracks_collect;
    if (tracks_add(access, terrain) && !access->is_store && access->size <= FLAG_MAX_BYTES)
        note_loaded((int64_t)access->address, (int64_t)(access->address + access->size));
    lock_release(&rma_lock);
}

static const struct terrain *known_terrain(const struct program_access *access)
{
    uint64_t generation = terrain_generation;
    for (unsigned i = 0; i < KNOWN_TERRAINS; i++) {
        const struct terrain *terrain = &here->known[access->is_store][i];
        if (terrain->generation == generation && terrain->low <= access->address &&
            access->address + access->size <= terrain->high)
            return terrain;
    }
    return NULL;
}

static void act(const struct program_access *access, const struct terrain *terrain)
{
    if (terrain->is_window)
        track(access, terrain);
    else if (access->probe && terrain->generation == terrain_generation)
        probes->quieten(access->probe, terrain->low,
                        terrain->high - access->size + 1 - terrain->low);
}

/* In parts, if it crosses the edge of a window. */
static void explore(const struct program_access *whole)
{
    struct program_access part = *whole;
    for (uintptr_t end = whole->address + whole->size; part.address < end;
         part.address += part.size) {
        struct terrain terrain = survey_windows(part.address);
        part.size = (terrain.high < end ? terrain.high : end) - part.address;
        if (part.size != whole->size)
            part.probe = NULL;
        survey_holds(&part, &terrain);
        here->known[part.is_store][here->oldest[part.is_store]++ % KNOWN_TERRAINS] = terrain;
        act(&part, &terrain);
    }
}

static void on_access(const struct program_access *access)
{
    /* A reduction's function, for one, is meant to touch what MPI owns. */
    const struct thread *thread = this_thread;
    if (is_busy || (thread && (thread->current || thread->suspended || thread->is_inside_mpi)) ||
        access->address > INTPTR_MAX / 2 || access->size > INTPTR_MAX / 2 || tracks_extend(access))
        return;
    if (!THREAD_BLOCK(here)) {
        rank_note_unchecked(RULES(RULE_RMA_RACE, RULE_BUFFER_IN_USE),
                            "the loads and stores of a thread", "out of memory");
        return;
    }
    is_busy = true;
    int saved_errno = errno;
    const struct terrain *terrain = known_terrain(access);
    if (terrain) {
        act(access, terrain);
    } else {
        loads_stores_are_watched = true;
        explore(access);
    }
    errno = saved_errno;
    is_busy = false;
}

static void on_unload(void)
{
    /* The process may be exiting from under the lock, at a finding. */
    if (!lock_try(&rma_lock))
        return;
    timeline_prepare_event();
    lock_release(&rma_lock);
}

void loads_stores_connect(struct instrument_link *link)
{
    static const struct probe_handlers handlers = {on_access, on_unload};
    tracks_on_record = on_record;
    probes = link;
    link->handlers = &handlers;
    link->wake_probes();
}

void loads_stores_windows_changed(void)
{
    if (!loads_stores_are_watched)
        return;
    terrain_changed();
    probes->wake_probes();
}

void loads_stores_pending_begins(const struct pending_buffer *pending_buffer)
{
    if (!pending_buffer->is_partitioned)
        loads_stores_windows_changed();
}

bool loads_stores_are_seen_at(const void *code)
{
    return probes && probes->covers(code);
}
