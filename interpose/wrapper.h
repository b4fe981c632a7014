/* What the generated wrappers use. */
#pragma once

#include "base/clear.h"
#include "generated/steps.h"
#include "interpose/callbacks.h"
#include "interpose/errors/errors.h"
#include "interpose/flows/call.h"
#include "interpose/flows/flows.h"

/* These run parallel to functions[]. The second index is 0 for MPI_X and 1 for PMPI_X. */
extern void *const wrappers[][2];
extern _Atomic(void *) next_functions[][2];
extern void *library_functions[];

#define CALLER_AND_FRAME __builtin_return_address(0), __builtin_frame_address(0)

struct fortran_entry {
    const char *symbol;
    void *wrapper;
    void (*next)(void *, void *, void *, void *, void *);
    const struct function *function;
};

/* Generated; ends with a blank entry. */
extern struct fortran_entry fortran_entries[];

/* Our wrapper for this symbol if there is one, else `next`. */
void *fortran_wrap(const char *symbol, void *next);

/* Checks the call as its C form would be. `arguments` holds five, of which some may be junk. */
void fortran_forward(const struct fortran_entry *entry, void **arguments, const void *caller,
                     const void *frame);

#define FORTRAN_WRAPPER(symbol, number)                                                            \
    static void enter_##symbol(void *a0, void *a1, void *a2, void *a3, void *a4)                   \
    {                                                                                              \
        fortran_forward(&fortran_entries[number], (void *[]){a0, a1, a2, a3, a4},                  \
                        CALLER_AND_FRAME);                                                         \
    }
