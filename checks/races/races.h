/* message-race. Each suspect of state/races/ gets a search, which runs in the background. A race
 * that is found is judged once its call sites have taken enough messages. Hold peers_lock. */
#pragma once

#include "state/races/collective_log.h"
#include "state/transport/wait.h"

void races_listen(void);
void races_advance_slowly(double now);

/* Whenever the rank serves the others. */
static inline void races_advance(double now)
{
    if (UNLIKELY(collective_log.is_on))
        races_advance_slowly(now);
}

/* In MPI_Finalize, once all records have arrived: wait with the first function as is_over, for at
 * most the time limit. The second judges the races that are known, also before an MPI_Abort. */
enum { RACES_FINISH_TIME_LIMIT = 8 };
bool races_are_done(struct wait *wait);
void races_end(void);
