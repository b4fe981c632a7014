/* What other ranks have attached to a dynamic window. An origin asks once for each region, and is
 * told when it is detached. */
#pragma once

#include "state/rma/rma_window.h"

/* Gives the end of the attached memory that starts at or below `low`, or `low` if there is none. It
 * may stop looking at `high`. False if the target did not answer in time. Without order_lock. */
bool remote_attachments_end(struct call *call, struct rma_window *rma, int rank, int64_t low,
                            int64_t high, int64_t *end);

/* After a detach: tells the ranks that have asked to forget their answers. Without order_lock. */
void remote_attachments_withdraw(struct rma_window *rma);

/* True if there is an answer to send. Needs order_lock. */
bool remote_attachments_receive(struct rma_window *rma, const struct window_message *message,
                                struct window_message *answer);
