/* Call stacks inside messages to other ranks. A rank that has been sent a stack can be sent just
 * its 8-byte id from then on. These functions do their own locking. */
#pragma once

#include "state/transport/framing.h"
#include "symbols/stack.h"

/* In place of a rank: write the whole stack. For a message that is rare, or may go unread. */
enum { STACK_IN_FULL = -1 };

/* Adds a chunk that holds `stack`, which may be NULL. Given a world rank, it writes only the id if
 * it has written the stack for that rank before, so that rank must read these chunks in order. */
void stack_dictionary_write(struct byte_buffer *buffer, uint32_t tag, const struct stack *stack,
                            int world_rank);

/* The result is good for findings, and to be written again. NULL if `chunk` or the stack that was
 * written is NULL, or if the stack is unknown. */
const struct stack *stack_dictionary_read(const struct chunk *chunk);

/* The same number on every rank, for a stack of its own or one that it has read. */
uint64_t stack_dictionary_id(const struct stack *stack);
/* Another such number, which is much cheaper for a stack that is never written. */
uint64_t stack_dictionary_hash(const struct stack *stack);
