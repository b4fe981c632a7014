/* Takes the program's steps: says what the record has for the next one, and notes what it got. */
#pragma once

#include "report/replay/script.h"
#include "state/replay/step.h"

/* Set by replay_start. The script is empty without --replay. */
extern bool steps_are_started;
extern struct script replay_script;

/* False without a script, and once this rank has left it. */
extern atomic_bool replay_is_following;

/* The program's call that this thread is in, if it is of this kind and its arguments are sound. */
struct call *step_call_in_progress(enum descriptor descriptor);

/* Stands for a poll that is to find nothing. */
extern const struct outcome outcome_nothing;

/* What the record has for this thread's next step, or NULL if that is free. A call may ask any
 * number of times. If the record has another step there, the rank leaves it. */
const struct outcome *step_expect(struct step_call asked);
/* The same for a receive or a probe, which may name so many ranks. */
const struct outcome *step_expect_message(struct step_call asked, int peer_count);

/* Each of these three takes the step. The first returns its number. */
uint64_t step_note_posted(struct step_call asked, const struct outcome *expected);
void step_note_found(struct step_call asked, const int *indices, int count);
void step_note_nothing(void);

/* `expected` may be NULL. */
void step_note_matched(uint64_t step, const struct outcome *expected, const MPI_Status *status);

/* Gives the thread's next nonblocking receive its number. Returns what became of its cancel, or
 * NULL if the record has none. */
const struct outcome *step_count_receive(uint64_t *number);
void step_note_cancel(uint64_t number, int64_t site, bool is_cancelled);

/* The record's number for the place of the call in progress. */
int64_t step_site(void);

/* Narrows a wildcard to the message that it is to get. `expected` may be NULL. Returns whether
 * anything has changed. */
bool outcome_narrow(const struct outcome *expected, int *source, int *tag);

/* The rank leaves the record, and says why, unless it has left before or `format` is NULL. */
void replay_leave(const char *format, ...) PRINTF_LIKE(1);
/* The same at the call in progress. `fault` completes "MPI_Recv at halo.c:52 ...". */
void replay_leave_here(const char *fault, const struct outcome *expected);

/* At the end of MPI. */
void steps_finish(void);

/* Tells the user, through the log if a command reads that. Takes the text. */
void replay_tell(char *text, bool is_failure);
