#include "state/transport/wait.h"

#include "state/transport/backoff.h"
#include "state/transport/channel.h"

#include <time.h>
#include <unistd.h>
#include <utlist.h>

enum { BRIEF_ATTEMPTS = 64, MAX_CALLS_BETWEEN_SERVICES = 256 };

static const double SERVICE_INTERVAL = 100e-6;

void (*wait_idle_hook)(struct wait *wait, double now);
_Thread_local bool peers_is_peeking;

static struct wait *waits;
static uint64_t activity;

double peers_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool peers_peek(MPI_Request handle, MPI_Status *status)
{
    int is_complete = 0;
    /* The libraries leave alone the fields that a request has no use for. */
    *status = (MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
    peers_is_peeking = true;
    int result = PMPI_Request_get_status(handle, &is_complete, status);
    peers_is_peeking = false;
    status->MPI_ERROR = result;
    return is_complete || result != MPI_SUCCESS;
}

struct wait *wait_first(void)
{
    return waits;
}

uint64_t wait_activity(void)
{
    return activity;
}

static void serve(struct wait *wait, double now)
{
    channel_flush_all();
    channel_poll();
    if (wait_idle_hook)
        wait_idle_hook(wait, now);
}

/* Reading the clock in every call would cost too much, so the calls are counted, and the count is
 * set from how fast the last ones came. */
void wait_serve_in_passing(bool is_urgent)
{
    static int calls_left, calls_planned;
    static double served_at;
    if (LIKELY(--calls_left > 0 && !is_urgent))
        return;
    if (!channel_may_drive_progress()) {
        calls_left++;
        return;
    }
    double now = peers_clock();
    double calls = (calls_planned - calls_left) * SERVICE_INTERVAL / (now - served_at + 1e-9);
    calls_planned =
        calls < MAX_CALLS_BETWEEN_SERVICES ? (int)calls + 1 : MAX_CALLS_BETWEEN_SERVICES;
    calls_left = calls_planned;
    served_at = now;
    serve(NULL, now);
}

static bool wait_at_length(struct wait *wait)
{
    static _Thread_local int thread_id;
    if (!thread_id)
        thread_id = gettid();
    wait->thread_id = thread_id;
    if (wait->call)
        call_stack(wait->call);
    double now = wait->started_at = peers_clock();

    peers_lock();
    DL_APPEND(waits, wait);
    activity++;
    bool is_over;
    while (!(is_over = wait->is_over(wait)) &&
           (wait->time_limit == 0 || now - wait->started_at < wait->time_limit)) {
        serve(wait, now);
        if ((is_over = wait->is_over(wait)))
            break;
        peers_unlock();
        backoff_pause(now - wait->started_at, now);
        now = peers_clock();
        peers_lock();
    }
    DL_DELETE(waits, wait);
    activity++;
    peers_unlock();
    return is_over;
}

bool wait_run(struct wait *wait)
{
    for (int left = BRIEF_ATTEMPTS; left > 0; left--) {
        peers_lock();
        bool is_over = wait->is_over(wait);
        peers_unlock();
        if (is_over)
            return true;
    }
    return wait_at_length(wait);
}
