/* The present stack of another thread of this process, taken so that the thread cannot tell: no
 * system call of its is interrupted. For one caller at a time, whose own thread is prepared. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLE_DEPTH_MAX = 128, SAMPLE_COPY_BYTES = 16 << 10, SAMPLE_IS_RUNNING = -2 };

struct thread_sample {
    long system_call; /* in which it is blocked; -1 if in none, or SAMPLE_IS_RUNNING */
    unsigned depth;
    const void *frames[SAMPLE_DEPTH_MAX]; /* the first is an instruction's address plus one */
};

/* False if it could not be had in `seconds`. With `may_signal`, where the kernel refuses to sample
 * a running thread, that thread gets a real-time signal which the program does not use. */
bool thread_sample_take(int thread_id, double seconds, bool may_signal,
                        struct thread_sample *sample);

/* A thread at one moment. What lies above the copy of its stack is read where it is, unless
 * the thread has moved on since. */
struct thread_state {
    uintptr_t pc, sp, fp, link; /* the last two are 0 if unknown */
    size_t copied;
    bool has_moved_on;
    char stack[SAMPLE_COPY_BYTES];
};

void thread_sample_unwind(const struct thread_state *state, struct thread_sample *sample);
