/* The address space, from /proc/self/maps and the changes that the hooks have seen since. */
#pragma once

#include "state/memory/heap.h"

struct mapping {
    uintptr_t low, high;
    int protection;
    bool is_device;    /* of a driver's file */
    bool is_anonymous; /* and private */
    bool is_brk_heap;
    heap_site site; /* of its mmap, if that was recent */
};

enum mapping_answer { MAPPING_FOUND, MAPPING_NONE, MAPPING_UNKNOWN };

/* A mapping that is found may be out of date. That there is none is always up to date. */
enum mapping_answer mappings_find(uintptr_t address, struct mapping *mapping);
/* Whether the host may read all of [low, high), and none of it is a device's. */
bool mappings_are_readable(uintptr_t low, uintptr_t high);
/* Makes the next answer come from the kernel. */
void mappings_outdate(void);

/* The last change to this address, if it was recent. */
bool mappings_last_event(uintptr_t address, struct map_event *event);

/* The surest sign so far that a GPU or the like is in use, whose pointers need not be mapped at
 * all: the library of CUDA, ROCm or Level Zero that allocates such memory, or a driver's file. */
enum gpu_sign { GPU_NONE, GPU_RUNTIME, GPU_DRIVER };
enum gpu_sign mappings_gpu_sign(void);
