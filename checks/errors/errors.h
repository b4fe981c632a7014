/* mpi-error: a call that the library fails, and that no other rule explains. */
#pragma once

#include "state/objects/request.h"
#include "state/pending/pending_buffer.h"

/* After MPI_Init has succeeded. */
void errors_start(void);
/* Before and after every general call: error handlers that are set, asked for or inherited. */
void errors_before_general(struct general *general);
void errors_after_general(struct general *general);
/* After any call whose result is not MPI_SUCCESS. Does not return if the error is fatal. */
void errors_call_failed(struct call *call);

/* One run of an error handler of the program's, in any language. */
struct handler_run {
    void (*run)(const struct handler_run *run);
    void *handler;
    void *object;
    int *code;
    void *extras[2]; /* each library passes something of its own */
};

/* Runs the handler now, or after the call's other steps, or never if the error is our own. */
void errors_run_handler(struct call *call, const struct handler_run *run);
/* After the library has run any other callback, which may make the call fail on purpose. */
void errors_after_callback(struct call *call);
/* Whether the program has made an error handler of this function. */
bool errors_is_handler(const void *callback);
