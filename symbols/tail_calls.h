/* A function that ends with a call may jump there instead, and so leaves no frame. Thin wrappers
 * around MPI calls mostly do. The debug information lists such jumps. */
#pragma once

#include <elfutils/libdwfl.h>

enum { TAIL_CALLS_MAX = 4 };

/* The addresses after each jump, outermost first. */
struct tail_calls {
    Dwarf_Addr returns[TAIL_CALLS_MAX];
    unsigned count;
};

/* The jumps by which the call that returns to `return_address` has reached the MPI function `call`,
 * or any MPI function if that is NULL. None unless there is just one such way within the module.
 * libdw must be locked. */
struct tail_calls tail_calls_from(Dwfl_Module *module, Dwarf_Addr return_address, const char *call);
