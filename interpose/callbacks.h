/* The program's functions that the library calls back, error handlers among them. */
#pragma once

#include "state/call.h"

/* A function that calls `callback` as the program's code, so that its MPI calls are checked
 * although it runs inside MPI. Any MPI callback fits: they take only pointers and integers. */
void *callback_wrap(void *callback);

/* Runs the error handler that the library wanted run during this call, if we put that off. */
void callbacks_run_put_off_handler(struct call *call);
