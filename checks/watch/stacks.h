/* Finds where this rank's threads are, and stores it for the flight recorder. For the watcher. */
#pragma once

#include "base/vector.h"
#include "report/flight/layout.h"
#include "state/thread.h"

enum stack_effort {
    STACK_IF_KNOWN,  /* only one that the thread has captured itself */
    STACK_IF_SILENT, /* or one that the kernel gives */
    STACK_ON_REQUEST /* or one that takes a signal, or a look into Python */
};

/* False if the stack could not be had. */
bool stacks_store(const struct thread *thread, enum stack_effort effort);

typedef VECTOR(struct flight_sample) flight_samples;

/* Adds those of the program's threads that have never called MPI, unless they are idle. */
void stacks_of_other_threads(flight_samples *samples);
