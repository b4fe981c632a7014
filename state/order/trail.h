/* The points at which a thread was seen between its MPI calls. */
#pragma once

enum trail_point {
    POINT_SYNC,  /* a lock, barrier, construct or the like */
    POINT_SLEEP, /* a sleep or a yield */
};

struct trail {
    const void *last_site;
    enum trail_point last_point;
};

/* Each hook on a thread of the program calls this with its return address. */
static inline void trail_note(struct trail *trail, enum trail_point point, const void *site)
{
    *trail = (struct trail){site, point};
}
