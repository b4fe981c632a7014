/* The memory behind buffers: whether it is there, large enough, of the right type and written, and
 * whether it lasts as long as MPI needs it. */
#pragma once

#include "state/memory/scan.h"
#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

/* Before a call with buffers, and before MPI_Start (`described` is then the request's call).
 * If one must not be read, being invalid or a device's, sets is_opaque and unlists them all. */
void memory_judge_buffers(struct call *call, struct call *described);
/* The same for one plain buffer, the run [low, high). If false, the above must judge. */
bool memory_accepts_run(struct call *call, const struct buffer *buffer, uintptr_t low,
                        uintptr_t high);
/* Quicker still, and false more often. */
bool memory_plainly_accepts_run(const struct call *call, const struct buffer *buffer, uintptr_t low,
                                uintptr_t high);
/* A partitioned send reads a partition when it is marked ready. */
void memory_check_partition(struct call *call, const struct transfer *send, int64_t partition);
/* Before memory is given to MPI for a window, or as the buffer for MPI_Bsend. */
void memory_judge_given(struct call *call, const char *parameter, struct region region,
                        enum access access);

void memory_pending_begins(struct pending_buffer *pending);
/* Before a call that may make progress on the operation of this list of buffers, and so write into
 * a stack frame that has returned. */
void memory_before_completion(struct call *call, struct pending_buffer *first);
void memory_pending_ends(struct call *call, struct pending_buffer *pending);

enum release_verdict {
    RELEASE_IS_SAFE,
    RELEASE_IS_EARLY,    /* MPI still uses the memory */
    RELEASE_WOULD_CRASH, /* the allocator never returned this pointer */
};

/* Before the program gives up memory. */
enum release_verdict memory_judge_release(const struct release *release);
void memory_judge_free_mem(struct call *call, uintptr_t start);
