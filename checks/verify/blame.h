/* Findings against the MPI library, and the alibi that the program needs for them. */
#pragma once

#include "report/finding.h"
#include "state/call.h"

/* The library is judged only for operations during which the program made no error that we saw. */
struct alibi {
    bool is_broken;
    uint64_t errors_at_start;
};

static inline struct alibi alibi_begin(const struct call *call)
{
    return (struct alibi){call_is_suspect(call), finding_program_errors()};
}

static inline bool alibi_holds(const struct alibi *alibi)
{
    return !alibi->is_broken && alibi->errors_at_start == finding_program_errors();
}

/* Says that data in a device's memory, or the like, goes unjudged. */
void blame_note_unreadable(void);

/* The first line of the library's version. */
const char *blame_library_name(void);

/* Names the library, clears the program, and emits the finding. `unless` is NULL, or completes
 * "unless ..." with an error that we cannot see and that would look the same. */
void blame_library(struct finding *finding, const char *unless);
