/* Findings against the MPI library, and their precondition: that the program did nothing wrong. */
#pragma once

#include "report/finding.h"
#include "state/call.h"

/* The library is judged only for operations during which the program made no error that we saw. */
struct precondition {
    bool is_broken;
    uint64_t errors_at_start;
};

static inline struct precondition precondition_begin(const struct call *call)
{
    return (struct precondition){call_is_suspect(call), finding_program_errors()};
}

static inline bool precondition_holds(const struct precondition *precondition)
{
    return !precondition->is_broken && precondition->errors_at_start == finding_program_errors();
}

/* Says that data in a device's memory, or the like, goes unjudged. */
void verify_note_unreadable(void);

/* The first line of the library's version. */
const char *library_version_line(void);

/* Emits the finding, saying that the library is at fault. `unless` is NULL, or completes
 * "unless ..." with an error that we cannot see and that would look the same. */
void library_fault_emit(struct finding *finding, const char *unless);
