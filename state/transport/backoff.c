#include "state/transport/backoff.h"

#include "state/transport/lock.h"
#include "state/transport/wait.h"

#include <sched.h>
#include <sys/resource.h>
#include <time.h>

/* Longer than the shortest sleep really takes, or two ranks that answer each other would keep
 * finding each other asleep. */
static const double SPIN_TIME = 100e-6;
static const double SHORTEST_SLEEP = 5e-6, LONGEST_SLEEP = 1e-3, SLEEP_SHARE = 1.0 / 16;
/* If a poll takes this long, the library has moved data in it, or has yielded the core itself. */
static const double BUSY_ROUND = 20e-6;
/* After this long the awaited rank is probably at work, and may need this one to keep polling. */
static const double YIELDING_TIME = 0.02;
static const double SAMPLE_TIME = 0.02, CROWDED_TIME = 0.5, CROWDED_PREEMPTIONS_PER_SECOND = 60;

atomic_int backoff_open_windows;

/* Whether the kernel has often preempted this thread lately, so that it shares its core. */
static bool is_crowded(double now)
{
    static _Thread_local double sampled_at, crowded_until;
    static _Thread_local long preemptions;
    struct rusage usage;
    if (now - sampled_at > SAMPLE_TIME && getrusage(RUSAGE_THREAD, &usage) == 0) {
        if ((double)(usage.ru_nivcsw - preemptions) >
            (now - sampled_at) * CROWDED_PREEMPTIONS_PER_SECOND)
            crowded_until = now + CROWDED_TIME;
        preemptions = usage.ru_nivcsw;
        sampled_at = now;
    }
    return now < crowded_until;
}

void backoff_pause(double waited, double round_began)
{
    double now = waited > SPIN_TIME ? peers_clock() : 0;
    bool gives_way = waited > SPIN_TIME && is_crowded(now) && now - round_began < BUSY_ROUND;
    if (gives_way && backoff_open_windows == 0) {
        double pause = SHORTEST_SLEEP + waited * SLEEP_SHARE;
        pause = pause < LONGEST_SLEEP ? pause : LONGEST_SLEEP;
        nanosleep(&(struct timespec){.tv_nsec = (long)(pause * 1e9)}, NULL);
        return;
    }
    /* Other threads would seldom find the lock free otherwise. */
    if (peers_may_be_concurrent() || (gives_way && waited < YIELDING_TIME))
        sched_yield();
}
