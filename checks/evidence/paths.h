/* Follows every path through the machine code from one point of a thread to its next, and looks
 * for anything by which the thread may have waited for another, or chosen its way by another. */
#pragma once

#include "checks/evidence/values.h"
#include "state/order/trail.h"

struct position {
    uintptr_t pc;
    unsigned depth;
    uintptr_t returns[STACK_MAX_DEPTH]; /* outermost first */
    struct values values;
};

/* Where the program goes on after the point, knowing nothing else. False if that is not known. */
bool position_after(const struct point *point, struct position *position);

enum paths {
    PATHS_NONE,
    PATHS_MAY_WAIT,
    PATHS_ARE_CLEAR,
    PATHS_ARE_CLEAR_TO_END, /* the point lies past the last instruction of its routine */
};

/* Moves the position on to just after the point; its `pc` is 0 if that cannot be done. */
enum paths paths_follow(struct position *position, const struct point *to);
