/* For the command, and for a rank that reads what it was told to. */
#pragma once

#include "base/options.h"
#include "base/vector.h"

/* Ends the process if memory has run out. */
#define MUST_PUSH(vector, ...)                                                                     \
    (VECTOR_PUSH(vector, __VA_ARGS__) ? (void)0 : (exit_if_null(NULL), __builtin_unreachable()))
