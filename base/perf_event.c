#include "base/perf_event.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_event_open(struct perf_event_attr *event, int thread_id, int leader)
{
    event->size = sizeof *event;
    event->exclude_kernel = event->exclude_hv = true;
    /* A seccomp filter may punish the call with death. */
    if (prctl(PR_GET_SECCOMP) > 0) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_perf_event_open, event, thread_id, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Our hook on mmap would take the ring for memory that the program shares with other ranks. */
struct perf_event_mmap_page *perf_ring_map(int event, unsigned pages)
{
    void *ring = (void *)syscall(SYS_mmap, NULL, (size_t)(1 + pages) * getpagesize(),
                                 PROT_READ | PROT_WRITE, MAP_SHARED, event, 0L);
    return ring == MAP_FAILED ? NULL : ring;
}

void perf_ring_unmap(struct perf_event_mmap_page *ring)
{
    munmap(ring, ring->data_offset + ring->data_size);
}
