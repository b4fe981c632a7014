/* A finding is one fault of the checked program, with its stacks. A check reports one like this:
 *
 *     struct finding *finding = finding_begin(RULE_..., "MPI_Send", stack);
 *     if (!finding)
 *         return;
 *     finding_message(finding, "...");
 *     finding_emit(finding);
 */
#pragma once

#include "base/macros.h"
#include "report/clues.h"
#include "report/refusals.h"
#include "report/rule.h"
#include "symbols/stack.h"

struct finding;
struct json_t;

enum { THIS_RANK = -1 };

/* NULL if the rule is off, or if this cause was reported before: then it is only counted.
 * `call` and `stack` may be NULL. */
struct finding *finding_begin(enum rule rule, const char *call, const struct stack *stack);
/* For a rule whose severity depends on what was found. */
struct finding *finding_begin_as(enum rule rule, enum severity severity, const char *call,
                                 const struct stack *stack);

/* For a fault of the thread's call in progress. If refusals_may_excuse it, the finding is logged at
 * once, but is shown only if finding_settle_call says that the call was not refused. */
struct finding *finding_begin_in_call(enum rule rule, enum severity severity, const char *call,
                                      const struct stack *stack);
void finding_settle_call(enum call_outcome outcome);

/* The headline. The ranks are added when it is shown. */
void finding_message(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
/* Adds a line under the headline. */
void finding_detail(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
/* Replaces the rule's usual advice. */
void finding_help(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
/* Adds a labelled stack, such as "allocated here". A NULL stack adds nothing. */
void finding_related(struct finding *finding, const char *label, int rank,
                     const struct stack *stack);
/* The same for a stack of less interest, which is shown after the others. */
void finding_background(struct finding *finding, const char *label, const struct stack *stack);
/* Ties it to other findings in a way that its stacks do not show. `stack` may be NULL. */
void finding_clue(struct finding *finding, enum clue_role role, const char *kind,
                  const struct stack *stack);
/* Adds a member that only the log has, for report/blame.c. Takes the reference. */
void finding_evidence(struct finding *finding, const char *key, struct json_t *value);
/* Adds a rank that is involved. Without any, the finding is this rank's. */
void finding_add_rank(struct finding *finding, int rank);
/* Adds an edge to a deadlock's wait-for graph. */
void finding_add_wait(struct finding *finding, int rank, int waits_for, const char *label);
/* For a finding that stands for several occurrences. */
void finding_set_count(struct finding *finding, uint64_t count);

bool finding_is_suppressed(const struct finding *finding);

/* Writes the finding to the log, and frees it. Does not return if --halt-on-error applies. */
void finding_emit(struct finding *finding);

/* The number of errors that this rank's program has made so far. Repeats, suppressed findings and
 * disabled rules count; wrong results of the MPI library do not. */
uint64_t finding_program_errors(void);
