/* A back end's handling of the signals that end a process, and of its other bad ends. It passes
 * each on as the program has asked, and has checks/crash look at those that are fatal. */
#pragma once

#include "interpose/signals/link.h"
#include "state/signals.h"

/* At the first MPI call. `library_code` is any function of the MPI library. */
void signals_start(struct signal_link *link, const void *library_code);
/* After MPI has started, which may be in a child of the process that made the first call. */
void signals_watch(void);
/* At exit, _exit and _Exit. */
void signals_before_exit(int status);

/* What to call in place of `next`, which is MPI_Abort or PMPI_Abort. A signal handler that has
 * interrupted an MPI call is taken for the library, so its MPI_Abort is seen only this way. */
void *signals_wrap_abort(bool is_profiling_name, void *next);

/* Gives this thread a stack for signal handlers, unless it has one, so that an overflow of its own
 * stack can be reported. */
void signal_stack_provide(void);

/* Our handler of each watched signal. */
void signals_handle(int number, siginfo_t *info, void *context);

/* Our sigaction for the watched signals, which is async-signal-safe. */
sigaction_function signals_exchange_action;
/* Installs signals.own_handler, and returns a bit for each watched signal. */
uint32_t signals_take_over(void);
