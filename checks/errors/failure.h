/* mpi-error: a call that the library fails, and that no other rule explains. */
#pragma once

#include "state/call.h"

/* For an error that ends the job, and one that goes to the program. */
void failure_report_fatal(struct call *call, int code);
void failure_report_survivable(struct call *call, int code);
/* For a fatal error outside any checked call. */
void failure_report_unattributed(const struct stack *stack, int code);

int failure_class(int code);
