#include "state/memory/mappings.h"

#include "base/intervals.h"
#include "base/prefix.h"
#include "base/vector.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    VECTOR(struct mapping) mappings;
    uint64_t events_before;
    bool is_valid, has_accelerator;
} snapshot;

static bool snapshot_add(const char *line)
{
    static const char *const plain_memory[] = {"/dev/shm/", "/dev/zero", "/dev/hugepages", NULL};
    static const char *const accelerators[] = {
        "/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/dxg", "/dev/accel", "anon_inode:i915", NULL};
    char *rest;
    struct mapping mapping = {.low = strtoumax(line, &rest, 16)};
    mapping.high = strtoumax(rest + 1, &rest, 16);
    char modes[5];
    int path_offset = 0;
    if (sscanf(rest, "%4s %*s %*s %*s %n", modes, &path_offset) != 1 || !path_offset)
        return false;
    const char *path = rest + path_offset;
    bool is_accelerator = text_starts_with_any(path, accelerators);
    mapping.protection = (modes[0] == 'r' ? PROT_READ : 0) | (modes[1] == 'w' ? PROT_WRITE : 0);
    mapping.is_device = is_accelerator || (text_starts_with(path, "/dev/") &&
                                           !text_starts_with_any(path, plain_memory));
    mapping.is_anonymous = modes[3] == 'p' && (path[0] == '\0' || path[0] == '[');
    mapping.is_brk_heap = strcmp(path, "[heap]\n") == 0;
    snapshot.has_accelerator |= is_accelerator;
    return VECTOR_PUSH(&snapshot.mappings, mapping);
}

static void snapshot_take(void)
{
    int saved_errno = errno;
    snapshot.events_before = heap->map_event_count;
    snapshot.mappings.count = 0;
    FILE *file = fopen("/proc/self/maps", "re");
    snapshot.is_valid = file;
    char *line = NULL;
    size_t size = 0;
    while (snapshot.is_valid && getline(&line, &size, file) > 0)
        snapshot.is_valid = snapshot_add(line);
    free(line);
    if (file) {
        snapshot.is_valid &= feof(file) && snapshot.mappings.count > 0;
        fclose(file);
    }
    errno = saved_errno;
}

static bool snapshot_find(uintptr_t address, struct mapping *mapping)
{
    size_t count = snapshot.is_valid ? snapshot.mappings.count : 0;
    size_t index = intervals_search(snapshot.mappings.items, count, sizeof *mapping, address);
    if (index == count || snapshot.mappings.items[index].low > address)
        return false;
    *mapping = snapshot.mappings.items[index];
    return true;
}

/* Narrows `mapping` to what no later event has touched. False if that leaves out the address. */
static bool survives_events(uint64_t first, uintptr_t address, struct mapping *mapping)
{
    struct map_event event;
    for (uint64_t number = heap->map_event_count; number-- > first;) {
        if (!heap->map_event(number, &event) || (event.low <= address && address < event.high))
            return false;
        if (event.high <= address && event.high > mapping->low)
            mapping->low = event.high;
        if (event.low > address && event.low < mapping->high)
            mapping->high = event.low;
    }
    return true;
}

static bool find_event(uintptr_t address, struct map_event *event, uint64_t *found)
{
    for (*found = heap->map_event_count; (*found)-- > 0 && heap->map_event(*found, event);)
        if (event->low <= address && address < event->high)
            return true;
    return false;
}

bool mappings_last_event(uintptr_t address, struct map_event *event)
{
    uint64_t number;
    return find_event(address, event, &number);
}

enum mapping_answer mappings_find(uintptr_t address, struct mapping *mapping)
{
    struct map_event event;
    uint64_t number;
    bool was_mapped = find_event(address, &event, &number) && event.change == MAP_CHANGE_MAPPED;
    enum mapping_answer answer = MAPPING_FOUND;
    pthread_mutex_lock(&mutex);
    if (was_mapped && event.is_plain && snapshot.is_valid && number >= snapshot.events_before) {
        /* This spares a snapshot for each message to a program that maps its buffers anew. */
        *mapping =
            (struct mapping){event.low, event.high, event.protection & (PROT_READ | PROT_WRITE),
                             .is_anonymous = event.is_anonymous};
        survives_events(number + 1, address, mapping);
    } else if (!snapshot_find(address, mapping) ||
               !survives_events(snapshot.events_before, address, mapping)) {
        snapshot_take();
        if (!snapshot_find(address, mapping))
            answer = snapshot.is_valid ? MAPPING_NONE : MAPPING_UNKNOWN;
    }
    pthread_mutex_unlock(&mutex);
    mapping->site = was_mapped ? event.site : 0;
    return answer;
}

void mappings_outdate(void)
{
    pthread_mutex_lock(&mutex);
    snapshot.is_valid = false;
    pthread_mutex_unlock(&mutex);
}

bool mappings_have_accelerator(void)
{
    pthread_mutex_lock(&mutex);
    if (!snapshot.is_valid)
        snapshot_take();
    bool has_accelerator = snapshot.has_accelerator;
    pthread_mutex_unlock(&mutex);
    return has_accelerator;
}
