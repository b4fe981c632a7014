/* What a Fortran binding is given. Through mpif.h the compiler checks none of it, and the binding
 * copies handles and statuses, so that the C function cannot tell how many there were. */
#pragma once

#include "state/call.h"

/* `place` is what lies where ierror belongs. If the call lacks that argument, reports so and
 * returns false. `symbol` is the linker's name for the binding. */
bool fortran_check_ierror(struct call *call, const char *symbol, const void *place);

/* `arguments` has one for each parameter of the C function. */
void fortran_check_arrays(struct call *call, void *const *arguments);
