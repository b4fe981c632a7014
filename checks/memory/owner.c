#include "checks/memory/owner.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "base/own_memory.h"
#include "report/frames.h"
#include "state/lifecycle.h"
#include "state/memory/scan.h"
#include "state/memory/sites.h"
#include "symbols/place.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

enum { SITES_MAX = 256, SEARCH_BYTES_MAX = 256 << 20, STACK_BYTES = 1 << 20, SMALL_VARIABLE = 16 };

/* For other memory that holds paint: the places where unwritten data may have been copied from. */
struct search {
    struct call *call;
    uintptr_t known; /* the address that the finding is about */
    size_t least_variable, budget;
    heap_site sites[SITES_MAX];
    size_t count;
    bool has_given_up;
};

static heap_site site_of(const struct storage *storage)
{
    return storage->owner ? (heap_site)storage->owner : storage->allocated_at;
}

void owner_note(struct finding *finding, const struct storage *storage)
{
    /* The address of static data, taken for a return address, gives the object that has it. */
    if (storage->kind == STORAGE_GLOBAL || storage->kind == STORAGE_STATIC)
        finding_evidence(finding, "static_in", frames_of_stack(site_stack(storage->low + 1)));
    else
        finding_evidence(finding, "owner", frames_of_stack(site_stack(site_of(storage))));
}

void owner_note_at(struct finding *finding, struct call *call, uintptr_t address)
{
    struct storage storage;
    storage_find(call, address, 0, &storage);
    owner_note(finding, &storage);
}

/* The buffers of streams and the like are partly unwritten in every program. */
static bool is_of_runtime(heap_site site)
{
    return text_matches(path_name(place_of_frame(site_address(site)).path),
                        "lib@(c|gfortran|gomp|stdc++).so*|ld-linux*");
}

static void add_site(struct search *search, heap_site site)
{
    if (!site || is_of_runtime(site))
        return;
    for (size_t i = 0; i < search->count; i++)
        if (search->sites[i] == site)
            return;
    if (search->count < SITES_MAX)
        search->sites[search->count++] = site;
    else
        search->has_given_up = true;
}

/* Returns where to go on. Paint that lies in no block or variable is left over from an old one. */
static uintptr_t note_paint(struct search *search, uintptr_t address, bool is_stack)
{
    struct storage storage = {.kind = STORAGE_OPAQUE};
    struct block block;
    if (is_stack)
        storage_find(search->call, address, 0, &storage);
    else if (heap->find(address, &block))
        storage = (struct storage){block.is_library ? STORAGE_OPAQUE : STORAGE_HEAP, block.start,
                                   block.start + block.size, .allocated_at = block.allocated_at};
    bool counts =
        storage.kind == STORAGE_HEAP ||
        (storage.kind == STORAGE_LOCAL && storage.high - storage.low >= search->least_variable);
    if (counts && !(storage.low <= search->known && search->known < storage.high))
        add_site(search, site_of(&storage));
    bool is_skipped = storage.kind != STORAGE_FRAME && storage.high > address;
    return is_skipped ? roundup(storage.high, sizeof(uint32_t)) : address + sizeof(uint32_t);
}

/* It reads through the kernel, since another thread may unmap the memory meanwhile. */
static void search_range(struct search *search, uintptr_t low, uintptr_t high, bool is_stack)
{
    uint32_t words[PAGE_BYTES_MIN / sizeof(uint32_t)];
    while (low < high && !search->has_given_up) {
        size_t size = MIN(high - low, PAGE_BYTES_MIN - low % PAGE_BYTES_MIN);
        if (own_memory_read(words, (const void *)low, size) < 0)
            return;
        uintptr_t at = low;
        while (at + sizeof *words <= low + size)
            at = paint_matches(heap->paint, words[(at - low) / sizeof *words])
                     ? note_paint(search, at, is_stack)
                     : at + sizeof *words;
        low = MAX(at, low + size);
        search->has_given_up |= (search->budget += PAGE_BYTES_MIN) > SEARCH_BYTES_MAX;
    }
}

/* Large blocks lie in mappings of their own, which the kernel joins. Of other anonymous memory only
 * the heaps of threads hold blocks. Our own tables hold none, and are far too large to read. */
static void search_mapping(struct search *search, uintptr_t low, uintptr_t high)
{
    enum { PROBE_OFFSET = PAGE_BYTES_MIN - 64, MISSES_MAX = 256 };
    struct block block;
    for (unsigned misses = 0; low < high && misses < MISSES_MAX;) {
        bool is_found = heap->find(low + PROBE_OFFSET, &block);
        uintptr_t end = low + PAGE_BYTES_MIN;
        if (is_found) {
            end = MAX(end, MIN(high, roundup(block.start + block.size, PAGE_BYTES_MIN)));
            search_range(search, low, end, false);
        }
        misses = is_found ? 0 : misses + 1;
        low = end;
    }
}

static void search_process(struct search *search)
{
    uintptr_t frame = (uintptr_t)search->call->frame;
    char *maps = file_read("/proc/self/maps", &(size_t){0});
    search->has_given_up = !maps;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        char *end;
        uintptr_t low = strtoumax(line, &end, 16), high = *end ? strtoumax(end + 1, &end, 16) : 0;
        if (low <= frame && frame < high)
            search_range(search, frame, MIN(high, frame + STACK_BYTES), true);
        else if (strstr(end, "[heap]"))
            search_range(search, low, high, false);
        else if (text_starts_with(end, " rw-p") && !strchr(end, '/'))
            search_mapping(search, low, high);
    }
    free(maps);
}

void owner_note_unwritten(struct finding *finding, struct call *call, uintptr_t address,
                          size_t bytes)
{
    struct search search = {call, address, MIN(bytes, SMALL_VARIABLE),
                            .has_given_up = !options.own};
    /* Memcheck knows where the data comes from, and the finding shows that. */
    if (options.own && !lifecycle.is_under_valgrind)
        search_process(&search);
    if (search.has_given_up)
        return;
    json_t *stacks = json_array();
    for (size_t i = 0; i < search.count; i++)
        json_array_append_new(stacks, frames_of_stack(site_stack(search.sites[i])));
    finding_evidence(finding, "unwritten_too", stacks);
}
