/* Adds to a finding the lines of the source that give an argument its value. Each function adds
 * nothing if the source does not tell. `stack` is that of a call to `function`, on any rank. */
#pragma once

#include "report/finding.h"
#include "state/descriptors.h"

void argument_source_show(struct finding *finding, const struct function *function,
                          const struct stack *stack, const char *parameter);

/* For the parameter of a send or a receive that fills the field at `offset` of struct transfer.
 * `whose` is such as "the send's". */
void argument_source_show_transfer(struct finding *finding, const struct function *function,
                                   const struct stack *stack, size_t offset, const char *whose);

/* For a request that is lost. Ties the finding to those of other requests that one function's array
 * receives through wrappers. `with_wait` adds the wait that the source has for its variable. */
void argument_source_show_request(struct finding *finding, const struct function *function,
                                  const struct stack *stack, bool with_wait);
