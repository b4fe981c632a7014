/* What has been found out about the end of this process. */
#pragma once

#include "checks/crash/backtrace.h"
#include "checks/crash/crash.h"

/* Any part may be missing, since the step that finds it may have been abandoned. */
struct crash_analysis {
    enum process_end end;
    int code;
    struct thread_snapshot snapshot; /* of the cause, which may be a signal before the end itself */
    struct backtrace trace;
    struct call *call;     /* in progress, or suspended for a callback */
    bool is_explained;     /* by a finding that has been made */
    bool can_name_code;    /* the loader's list of objects can be read */
    unsigned blamed_frame; /* the first that is not the language runtime's, or the depth */
    enum code_owner owner;
    const struct stack *script; /* Python's frames */
};

/* There is one, since safe_steps_run admits one thread at a time. */
extern struct crash_analysis crash;

/* Steps that put it into words and log it, as a finding or as a signal from outside. */
void crash_log_finding(void);
void crash_log_signal(void);
