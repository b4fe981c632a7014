/* The entries for the library's Fortran bindings, most of which go on to call the C functions. */
#pragma once

#include "checks/memory/pointers.h"
#include "state/bindings.h"

/* Our entry for this symbol if there is one, else `next`. */
void *fortran_wrap(const char *symbol, void *next);

/* Every binding is entered through one of these, which are generated and end with a blank. */
extern struct fortran_check {
    const char *symbol;
    void *entry, *next;
    const struct function *function;
    unsigned word_count; /* its arguments, and then the lengths of its strings */
} fortran_checks[];

/* An entry ends in a jump, so that the binding returns straight to the program. */
#define FORTRAN_ENTRY static __attribute__((no_sanitize("address", "thread", "undefined"))) void

enum { FORTRAN_SITE_BITS = 12 };

/* The return addresses of calls that have their ierror. */
extern _Atomic(const void *) fortran_sites[1 << FORTRAN_SITE_BITS];

static inline _Atomic(const void *) *fortran_site(const void *caller)
{
    return &fortran_sites[hash_slot((uintptr_t)caller, FORTRAN_SITE_BITS)];
}

static inline bool fortran_site_is_known(const void *caller)
{
    return PEEK(*fortran_site(caller)) == caller;
}

/* The binding's words follow. False if it has called the binding itself, to supply an ierror. */
bool fortran_check(const struct fortran_check *check, const void *caller, const void *frame, ...);

/* The few bindings that do their work without calling the C function. Generated likewise. */
extern struct fortran_entry {
    const char *symbol;
    void *wrapper;
    void (*next)(void *, void *, void *, void *, void *);
    const struct function *function;
} fortran_entries[];

/* Checks the call as its C form would be. `arguments` holds five, of which some may be junk. */
void fortran_forward(const struct fortran_entry *entry, void **arguments, const void *caller,
                     const void *frame);

#define FORTRAN_WRAPPER(symbol, number)                                                            \
    static void enter_##symbol(void *a0, void *a1, void *a2, void *a3, void *a4)                   \
    {                                                                                              \
        fortran_forward(&fortran_entries[number], (void *[]){a0, a1, a2, a3, a4},                  \
                        CALLER_AND_FRAME);                                                         \
    }
