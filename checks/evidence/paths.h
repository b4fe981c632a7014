/* Follows every path through the machine code from one point of a thread to its next, and looks
 * for anything by which the thread may have waited for another, or chosen its way by another. */
#pragma once

#include "checks/evidence/blocks.h"

/* Where the program goes on after the point, knowing nothing else. False if that is not known. */
bool position_after(const struct point *point, struct position *position);

/* Moves the position on to just after the point; its `pc` is 0 if that cannot be done. */
enum paths paths_follow(struct position *position, const struct point *to);
