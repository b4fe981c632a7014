/* Whether a fault came of a value that was read from painted memory. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

enum painted_use { PAINTED_NOTHING, PAINTED_POINTER, PAINTED_INDEX };

/* For the context of a SIGSEGV or SIGBUS that the kernel sent. */
enum painted_use painted_use_at(const ucontext_t *context);
