#include "interpose/allocator/link.h"

#include "checks/memory/memory.h"
#include "report/rank.h"
#include "report/rule.h"
#include "state/memory/sites.h"
#include "state/thread.h"

void allocator_connect(struct allocator_link *link)
{
    static const struct allocator_client client = {memory_allow_release, site_capture};
    heap = link->heap;
    heap->is_painting &= rule_enabled(RULE_UNINIT_PAYLOAD);
    if (heap->allocator == ALLOCATOR_UNHOOKED)
        rank_note_limit(
            RULES_ALL, "heap blocks",
            "the program has a malloc of its own, linked in or preloaded before mpiguard");
    link->connect(&client, &this_thread, offsetof(struct thread, is_inside_mpi));
}
