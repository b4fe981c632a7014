/* Joins the shim's hooks on sigaction and signal to a back end. */
#pragma once

#include <signal.h>
#include <stdint.h>

typedef int sigaction_function(int number, const struct sigaction *action,
                               struct sigaction *previous);

struct signal_link {
    sigaction_function *real_sigaction;
    /* The back end sets these, and last a bit for each signal that it watches. */
    sigaction_function *exchange_action;
    void (*in_new_thread)(void); /* see interpose/threads/creation.c */
    _Atomic uint32_t watched;
};

/* In the shim. */
struct signal_link *signal_hooks_link(void);
