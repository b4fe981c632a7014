/* What is known of the functions that the program calls in its runtime libraries. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum code_owner {
    CODE_OF_NOBODY,  /* no object holds the address */
    CODE_OF_PROGRAM, /* or of any library that is not one of the following; its code is read */
    CODE_OF_RUNTIME, /* libc, MPI, or a language's library */
    CODE_OF_OPENMP,
    CODE_OF_MPIGUARD,
};

enum code_owner code_owner_at(uintptr_t address);

/* Whether an object holds the address, and nothing writes there once the object is loaded. */
bool is_read_only(uintptr_t address);

enum callee_kind {
    CALLEE_OF_PROGRAM,
    CALLEE_NEVER_CALLED, /* the loader has not bound it; or it does not return */
    CALLEE_SEEN,         /* each call leaves a point in the trail */
    CALLEE_HARMLESS,     /* it waits for no thread, or its order is seen */
    CALLEE_FENCE,
    CALLEE_UNKNOWN,
};

/* `slot` is where the function's address was loaded from, or 0. */
enum callee_kind callee_kind_of(uintptr_t function, uintptr_t slot);

/* Where the function starts that holds the address, or 0. */
uintptr_t function_at(uintptr_t address);

/* The last function whose address is taken before the call that returns to `site`, or 0. */
uintptr_t function_passed_at(uintptr_t site);
