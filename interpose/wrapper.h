/* What the generated wrappers use. */
#pragma once

#include "base/arch/processor.h"
#include "base/clear.h"
#include "generated/steps.h"
#include "interpose/callbacks.h"
#include "interpose/errors/errors.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"
#include "interpose/fortran.h"

/* These run parallel to functions[]. The second index is 0 for MPI_X and 1 for PMPI_X. */
extern void *const wrappers[][2];
extern _Atomic(void *) next_functions[][2];
extern void *library_functions[];

#define CALLER_AND_FRAME __builtin_return_address(0), THIS_FRAME
