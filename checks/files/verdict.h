/* Finds the accesses to a file that MPI's consistency rules do not order. Needs order_lock. */
#pragma once

#include "state/files/access.h"

struct file_race {
    const struct file_access *first, *second;
    int64_t offset;  /* the lowest that both touch */
    bool is_ordered; /* `first` comes, or may come, before `second`, but a sync is missing */
};

struct file_judge {
    int64_t low, high;    /* a race is left to another judge unless its offset lies in here */
    bool may_lack_order;  /* the ranks may have passed on order that no clock showed */
    bool is_across_opens; /* only ranks of different opens count, and nothing orders them */
    const char *name;     /* of the file */
    void (*report)(const struct file_judge *judge, const struct file_race *race);
};

/* For located accesses. False if it gave up. */
bool file_judge_run(const struct file_judge *judge, const struct file_access *accesses,
                    size_t count);
