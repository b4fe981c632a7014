/* Whose code the stacks in memcheck's messages run through. */
#pragma once

#include "state/valgrind/memcheck_text.h"
#include "symbols/stack.h"

enum code {
    CODE_SYSTEM,      /* libc, the loader and the like, which act for their caller */
    CODE_REPLACEMENT, /* valgrind's or our own malloc, memcpy, ... */
    CODE_CHECKER,     /* a back end */
    CODE_MPI,
    CODE_MPI_SUPPORT, /* what MPI libraries use, and programs may */
    CODE_UNLOADED,    /* most likely one of their plug-ins */
    CODE_OTHER_LIBRARY,
    CODE_EXECUTABLE,
};

enum code code_at(uintptr_t address);

enum owner { OWNER_PROGRAM, OWNER_MPI, OWNER_CHECKER };

/* Who did what this stack shows. A callback is the program's, although MPI called it. */
enum owner memcheck_stack_owner(const struct section *section);

/* The index of the innermost frame that is not the system's or ours, and the stack from there.
 * Stacks leave out unloaded code, and are NULL if nothing remains. */
unsigned memcheck_stack_start(const struct section *section);
const struct stack *memcheck_stack(const struct section *section);
const struct stack *memcheck_stack_between(const struct section *section, unsigned first,
                                           unsigned end);

/* For a stack that starts in the MPI library: the index of the first frame outside it. */
unsigned memcheck_stack_mpi_end(const struct section *section);
