/* Reports from a signal handler, where the heap and every lock may be in any state. All of this is
 * async-signal-safe. */
#pragma once

#include "report/rule.h"
#include "symbols/stack.h"

enum { SIGNAL_SAFE_DETAILS_MAX = 6 };

struct signal_safe_call {
    const char *name;
    const void *return_address; /* or NULL */
};

/* Only `rule` and `message` are required. stack_intern is safe in a handler; give it the faulting
 * instruction's address plus one, since frames are taken for return addresses. */
struct signal_safe_finding {
    enum rule rule;
    bool is_warning;
    const char *call;
    const char *message;
    const char *details[SIGNAL_SAFE_DETAILS_MAX];
    const char *help;
    const struct stack *stack;
    const char *related_label;
    const struct stack *related_stack;
    const struct stack *library_stack; /* shown whole, with the frames that other stacks hide */
    const struct signal_safe_call *history; /* newest first */
    unsigned history_length;
};

/* Logs addresses, which the mpiguard command turns into symbols; a rank that shows its own findings
 * runs that command to do so. It always returns, and does not notice a repeat. */
void signal_safe_emit(const struct signal_safe_finding *finding);

/* These two log no finding, but that a signal has come from outside, and that the rank ends the job
 * by itself. A signal that is not final counts only if the rank never gets to exit. A rank that
 * shows its own findings prints `call` and `stack`, which may be NULL. */
void signal_safe_note_signal(const char *signal, const char *call, const struct stack *stack,
                             bool is_final);
void signal_safe_note_death(void);
