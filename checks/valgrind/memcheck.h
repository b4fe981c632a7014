/* The findings that come from memcheck. Call these only when running under it. */
#pragma once

#include "report/finding.h"
#include "state/pending/pending_buffer.h"
#include "state/valgrind/memcheck_text.h"

/* memcheck_errors.c: reports what memcheck has found since last time. Cheap if nothing. */
void memcheck_collect_errors(void);
/* The same, if that is safe now. For a process that is about to end. */
void memcheck_collect_errors_if_safe(void);
void memcheck_collect_leaks(void);

/* memcheck_finding.c: reports one of memcheck's messages, if it is about the program.
 * `instead_of_address`, if not NULL, replaces what memcheck says of the address. */
void memcheck_report_error(const struct memcheck_message *message, const char *instead_of_address);
void memcheck_report_leak(const struct memcheck_message *message);
/* Adds what a message says of the heap block, and of where an unwritten value came from. */
void memcheck_explain(struct finding *finding, const struct memcheck_message *message);

/* pending_access.c: buffer-in-use, for an access to a poisoned buffer. */
enum access_verdict {
    ACCESS_UNRELATED,  /* the error has nothing to do with a poisoned buffer */
    ACCESS_LEGAL_READ, /* of a send buffer */
    ACCESS_SETTLED,    /* reported, or not provably wrong */
};

enum access_verdict pending_access_judge(const struct memcheck_message *message);
/* Whether accesses to this buffer could be judged, if it were poisoned. */
bool pending_access_needs_poison(const struct pending_buffer *pending);
/* Later sends from the call stacks of the sends that are poisoned now will not be poisoned. */
void pending_access_exempt_current_sends(void);

/* parameters.c: finds numbers that were never written, and pointers to memory that is not there. */
void parameters_check(struct call *call);
/* How many bytes a call that succeeded has stored through a parameter, and where. */
int64_t parameter_output_bytes(const struct call *call, const struct parameter *parameter,
                               void **address);
