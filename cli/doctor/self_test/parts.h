/* The parts of the self-test. Each runs a family of cases. */
#pragma once

#include "cli/doctor/self_test/sweep.h"

enum reduction { REDUCE_LOCAL, ALLREDUCE, REDUCE, SCATTER_BLOCK, SCATTER, SCAN, EXSCAN };
enum flavor { FLAVOR_ALLOCATE, FLAVOR_CREATE, FLAVOR_SHARED, FLAVOR_DYNAMIC };

void sweep_reductions(int reduction);
void sweep_windows(int flavor);
void sweep_accumulates(int flavor);
void sweep_pair_accumulates(int flavor);
void sweep_messages(int unused);
void sweep_collectives(int unused);
