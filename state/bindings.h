/* The MPI library's Fortran and C++ bindings, which call the C functions for the program. */
#pragma once

#include "state/call.h"

/* Notes where the bindings are loaded. */
void bindings_locate(void);

bool bindings_are_loaded(void);
bool bindings_contain(const void *code);

/* The function that the program called, which may differ from the one that the binding called. */
const char *bindings_name_of_call(struct call *call);
