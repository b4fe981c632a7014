/* What a checked process tells of itself, from its first MPI call to its exit: its rank, its
 * progress, the checks that gave up, and its exit status. */
#pragma once

#include "report/rule.h"

#include <stddef.h>
#include <stdint.h>

/* What only a back end can do, since this folder does not see mpi.h. */
struct rank_hooks {
    uint64_t (*count_calls)(void); /* is called from signal handlers too */
    /* Ends the whole job. Does not return. */
    void (*abort_job)(int status);
};

/* Reads the options and opens the log. Bad options end the process with status 125. */
void rank_start(const struct rank_hooks *hooks, const char *shim_folder);

/* Called once MPI is initialised. Until then the rank comes from the launcher's environment. */
void rank_identify(int world_rank, int world_size, const char *mpi_version);

/* The user's log folder, where a file outlives the run; or NULL. */
const char *rank_kept_folder(void);

/* Brings the log's counts up to date, since the process may be killed at any time from here on. */
void rank_flush(void);

/* These flush too. They tell a reader of the log that this rank has finished with MPI, or is ending
 * the job on purpose, so that ranks which stop short are not taken to be killed from outside. */
void rank_note_finalized(void);
void rank_note_abort(void);

/* Flushes, and ends the job with the error status. */
_Noreturn void rank_end_job(void);

/* Lists of rules, for the two functions below. */
#define RULES_ALL NULL
#define MESSAGE_RULES                                                                              \
    RULE_TYPE_MISMATCH, RULE_TRUNCATION, RULE_UNRECEIVED_MESSAGE, RULE_READY_SEND, RULE_DEADLOCK,  \
        RULE_POTENTIAL_DEADLOCK, RULE_MESSAGE_RACE
#define RULES_OF_MESSAGES RULES(MESSAGE_RULES)
#define RULES_ACROSS_RANKS RULES(RULE_RMA_RACE, RULE_COLLECTIVE_MISMATCH, MESSAGE_RULES)

/* These log a note once for each `check`, and only if one of the `rules` that it serves is enabled.
 * `check` is a constant, and neither text has a quote or backslash. They need no heap. */

/* The check gave up, or cannot act, in this run. That makes the run incomplete, and fails it. */
void rank_note_unchecked(const enum rule *rules, const char *check, const char *reason);
/* The check goes on, but has met a documented limit of what it can see, as correct programs do. */
void rank_note_limit(const enum rule *rules, const char *check, const char *reason);

/* Ends the log of a process that leaves by _exit or exec, unless it is in the midst of using MPI.
 * It takes no lock and needs no heap. */
void rank_leave(int status);

/* Closes the log, and returns the status that the process should exit with instead of `status`. */
int rank_finish(int status);

/* The rest is for the files of this folder that write records. */

/* In MPI_COMM_WORLD. */
int rank_number(void);
/* The path of the installed command, or NULL. It is found at the start, for signal handlers. */
char *rank_command_path(void);
/* Gives a forked child a log of its own, once it has something to say. */
void rank_claim_log(void);
/* Takes note of a finding that has been logged, and returns whether this rank must show it too. */
bool rank_record_finding(enum severity severity);
/* Logs the number of MPI calls so far. Async-signal-safe. */
void rank_log_calls(void);
