#include "base/watchpoints.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HIT_LIMIT = 3, RING_BYTES = 128 << 10, SPARE_DESCRIPTORS = 32 };
_Static_assert(sizeof(struct watch_hit) * HIT_LIMIT * WATCHPOINTS_MAX < RING_BYTES, "none is lost");

enum { TIMER_NANOSECONDS = 1000000000 };

static struct perf_event_attr breakpoint(struct watch watch)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(struct perf_event_attr),
        .bp_type = watch.ignores_loads ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
        .bp_addr = watch.address ?: (uintptr_t)breakpoint,
        .bp_len = HW_BREAKPOINT_LEN_1,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = ARCH_PERF_ALL_REGISTERS,
        .sample_stack_user = WATCH_STACK_BYTES,
        .disabled = !watch.address,
        .exclude_kernel = true,
        .exclude_hv = true};
}

/* The last descriptors that the process may have are left to the program. */
static bool open_event(struct watch_event *event, struct perf_event_attr attributes, int leader)
{
    *event = (struct watch_event){perf_event_open(&attributes, 0, leader), .hits_left = 0};
    struct rlimit limit;
    if (event->descriptor < 0)
        return false;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)event->descriptor + SPARE_DESCRIPTORS < limit.rlim_cur &&
        ioctl(event->descriptor, PERF_EVENT_IOC_ID, &event->id) == 0)
        return true;
    close(event->descriptor);
    errno = EMFILE;
    return false;
}

/* The program may have closed the descriptor, and got its number again. */
static void close_event(const struct watch_event *event)
{
    uint64_t id;
    if (ioctl(event->descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id)
        close(event->descriptor);
}

static const char *refusal(int error)
{
    return error == EPERM || error == EACCES
               ? "a seccomp filter or kernel.perf_event_paranoid forbids hardware watchpoints"
           : error == EMFILE || error == ENFILE
               ? "too few file descriptors are left for hardware watchpoints"
           : error == ENOSPC ? "another tool holds all hardware watchpoints"
                             : "this machine offers no hardware watchpoints";
}

void watchpoints_warm_up(void)
{
    struct perf_event_attr nothing = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = true};
    perf_event_open(&nothing, 0, -1);
}

const char *watchpoints_open(struct watchpoints *points, unsigned count)
{
    *points = (struct watchpoints){.system_calls = points->system_calls};
    if (!count)
        return "the debugger needs all hardware watchpoints";
    /* The timer leads the group, so that all stop when it does. */
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = TIMER_NANOSECONDS,
                                    .disabled = true};
    if (!open_event(&points->timer, timer, -1))
        return refusal(errno);
    int leader = points->timer.descriptor;
    if (!(points->ring = perf_ring_map(leader, RING_BYTES / getpagesize()))) {
        watchpoints_close(points);
        return "too little locked memory is left for hardware watchpoints";
    }
    for (struct watch_event *event = points->events; points->count < count; event++) {
        if (!open_event(event, breakpoint((struct watch){0}), leader))
            break;
        /* Kernels before 4.17 cannot move a watchpoint. */
        struct perf_event_attr unchanged = breakpoint(event->watch);
        if (ioctl(event->descriptor, PERF_EVENT_IOC_SET_OUTPUT, leader) != 0 ||
            ioctl(event->descriptor, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &unchanged) != 0) {
            close(event->descriptor);
            break;
        }
        points->count++;
    }
    const char *reason = points->count ? NULL : refusal(errno);
    if (reason)
        watchpoints_close(points);
    return reason;
}

void watchpoints_disown(struct watchpoints *points)
{
    while (points->count > 0)
        close_event(&points->events[--points->count]);
    close_event(&points->timer);
    points->ring = NULL;
    points->is_running = false;
}

void watchpoints_close(struct watchpoints *points)
{
    if (points->ring)
        perf_ring_unmap(points->ring);
    watchpoints_disown(points);
}

static bool control(struct watchpoints *points, const struct watch_event *event,
                    unsigned long request, uintptr_t argument)
{
    points->system_calls++;
    return ioctl(event->descriptor, request, argument) == 0;
}

void watchpoints_pause(struct watchpoints *points)
{
    if (points->is_running)
        control(points, &points->timer, PERF_EVENT_IOC_DISABLE, 0);
    points->is_running = false;
}

/* Moves it, and allows it more hits. That takes effect only when the group starts again.
 * On AArch64 it must never run without a limit: a trap between an exclusive load and its store
 * makes the store fail, so an atomic operation on the byte would try again for ever. */
static bool prepare(struct watchpoints *points, struct watch_event *event, struct watch watch)
{
    bool moves =
        event->watch.address != watch.address || event->watch.ignores_loads != watch.ignores_loads;
    unsigned wanted = watch.address ? HIT_LIMIT - event->hits_left : 0;
    if (!moves && !wanted)
        return true;
    watchpoints_pause(points);
    event->watch = watch;
    event->hits_left += wanted;
    struct perf_event_attr attributes = breakpoint(watch);
    return (!moves ||
            control(points, event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, (uintptr_t)&attributes)) &&
           (!wanted || control(points, event, PERF_EVENT_IOC_REFRESH, wanted));
}

static bool set_period(struct watchpoints *points, const struct watch_event *event, uint64_t period)
{
    return control(points, event, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}

bool watchpoints_run(struct watchpoints *points, const struct watch *watches, bool restarts_timer)
{
    struct watch_event *timer = &points->timer;
    bool works = !restarts_timer || set_period(points, timer, TIMER_NANOSECONDS);
    bool was_spent[WATCHPOINTS_MAX] = {0};
    for (unsigned i = 0; i < points->count; i++) {
        was_spent[i] = watches[i].address && !points->events[i].hits_left;
        works = works && prepare(points, &points->events[i], watches[i]);
    }
    if (!timer->hits_left)
        works = works && control(points, timer, PERF_EVENT_IOC_REFRESH, timer->hits_left = 1);
    else if (!points->is_running)
        works = works && control(points, timer, PERF_EVENT_IOC_ENABLE, 0);
    points->is_running = true;
    /* Some kernels leave an event that has reached its limit half stopped: it traps without end,
     * and samples nothing. Setting its period while it runs starts it again. */
    for (unsigned i = 0; i < points->count; i++)
        works = works && (!was_spent[i] || set_period(points, &points->events[i], 1));
    return works;
}

static void read_ring(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t start = ring->data_tail % ring->data_size, first = MIN(size, ring->data_size - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

bool watchpoints_take_hit(struct watchpoints *points, struct watch_hit *hit)
{
    struct perf_event_mmap_page *ring = points->ring;
    while (ring && __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) != ring->data_tail) {
        read_ring(ring, &hit->header, sizeof hit->header);
        size_t size = hit->header.size;
        read_ring(ring, hit, MIN(size, sizeof *hit));
        __atomic_store_n(&ring->data_tail, ring->data_tail + size, __ATOMIC_RELEASE);
        if (hit->header.type != PERF_RECORD_SAMPLE)
            continue;
        if (size == sizeof hit->header) {
            points->timer.hits_left = 0;
            continue;
        }
        for (struct watch_event *event = points->events; event < points->events + points->count;
             event++)
            event->hits_left -= event->hits_left && event->watch.address == hit->address;
        /* The copy is shorter near the end of the address space, and its length follows it. */
        memmove(&hit->copied, (char *)hit + MIN(size, sizeof *hit) - sizeof hit->copied,
                sizeof hit->copied);
        return true;
    }
    return false;
}
