#include "idioms.h"

#include <omp.h>

#define PAIR(name) static __attribute__((noinline)) void name(void)

static int flag, inside, overlaps, rank;
static bool waits;

static void signal_by_atomic(void)
{
#pragma omp atomic write seq_cst
    flag = 1;
}

static void wait_by_atomic(void)
{
    for (int seen = 0; !seen;) {
#pragma omp atomic read seq_cst
        seen = flag;
    }
}

PAIR(right_atomic_read)
{
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        CALL();
        signal_by_atomic();
    } else {
        usleep(NAP);
        wait_by_atomic();
        CALL();
    }
    KEEP_FRAME();
}

PAIR(right_atomic_read_once)
{
    int done = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        CALL();
#pragma omp atomic write seq_cst
        done = 1; // NOLINT(clang-analyzer-deadcode.DeadStores)
    } else {
        int seen;
        usleep(NAP);
#pragma omp atomic read seq_cst
        seen = done;
        if (seen)
            CALL();
    }
    KEEP_FRAME();
}

PAIR(right_flush)
{
    int done = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        CALL();
#pragma omp flush
        done = 1; // NOLINT(clang-analyzer-deadcode.DeadStores)
#pragma omp flush
    } else {
        usleep(NAP);
#pragma omp flush
        if (done)
            CALL();
    }
    KEEP_FRAME();
}

PAIR(right_last_one_out)
{
    int count = 0;
#pragma omp parallel
    {
        int mine;
        if (omp_get_thread_num() == 0)
            CALL();
        else
            usleep(NAP);
#pragma omp atomic capture seq_cst
        mine = ++count;
        if (mine == 2)
            CALL();
    }
    KEEP_FRAME();
}

PAIR(right_wait_before_task)
{
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        CALL();
        signal_by_atomic();
    } else {
        wait_by_atomic();
#pragma omp task
        CALL();
    }
    KEEP_FRAME();
}

PAIR(right_sections)
{
#pragma omp parallel sections
    {
#pragma omp section
        {
            CALL();
            signal_by_atomic();
        }
#pragma omp section
        {
            wait_by_atomic();
            CALL();
        }
    }
    KEEP_FRAME();
}

/* An optimised region may end with a jump to MPI, and so have no frame. */
PAIR(right_call_comes_last)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
            MPI_Barrier(MPI_COMM_WORLD);
            signal_by_atomic();
        } else {
            wait_by_atomic();
            MPI_Barrier(MPI_COMM_SELF);
        }
    }
    KEEP_FRAME();
}

PAIR(lucky_call_comes_last)
{
#pragma omp parallel
    {
        usleep(omp_get_thread_num() * NAP);
        CALL();
    }
    KEEP_FRAME();
}

PAIR(lucky_at_once)
{
#pragma omp parallel
    {
        CALL();
        KEEP_FRAME();
    }
    KEEP_FRAME();
}

PAIR(lucky_counting_overlaps)
{
#pragma omp parallel
    {
        int before;
        usleep(omp_get_thread_num() * NAP);
#pragma omp atomic capture
        before = inside++;
        if (before != 0) {
#pragma omp atomic
            overlaps++;
        }
        CALL();
#pragma omp atomic
        inside--;
    }
    KEEP_FRAME();
}

PAIR(lucky_after_loop_and_barrier)
{
    double values[64];
    int mine = rank;
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < 64; i++)
            values[i] = i;
        if (mine == 0)
            CALL();
        KEEP_FRAME();
    }
    REQUIRE(values[63] == 63);
}

PAIR(lucky_sections)
{
#pragma omp parallel sections
    {
#pragma omp section
        {
            CALL();
            KEEP_FRAME();
        }
#pragma omp section
        {
            usleep(NAP);
            CALL();
            KEEP_FRAME();
        }
    }
    KEEP_FRAME();
}

PAIR(lucky_tasks)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task
        {
            CALL();
            KEEP_FRAME();
        }
    }
    KEEP_FRAME();
}

PAIR(lucky_by_setting)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 1) {
            usleep(NAP);
            if (!waits)
                wait_by_atomic();
        }
        CALL();
        signal_by_atomic();
    }
    KEEP_FRAME();
}

PAIR(lucky_without_barrier)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0)
            CALL();
        if (rank > 0) {
#pragma omp barrier
        }
        if (omp_get_thread_num() == 1)
            CALL();
        KEEP_FRAME();
    }
    KEEP_FRAME();
}

static void (*const pairs[])(void) = {
    right_atomic_read,
    right_atomic_read_once,
    right_flush,
    right_last_one_out,
    right_wait_before_task,
    right_sections,
    right_call_comes_last,
    lucky_call_comes_last,
    lucky_at_once,
    lucky_counting_overlaps,
    lucky_after_loop_and_barrier,
    lucky_sections,
    lucky_tasks,
    lucky_by_setting,
    lucky_without_barrier,
};

int main(int argc, char **argv)
{
    start_serialized(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    waits = argc < 9;
    omp_set_dynamic(0);
    omp_set_num_threads(2);
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        flag = 0;
        pairs[i]();
    }
    MPI_Finalize();
    return 0;
}
