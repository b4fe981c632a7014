/* The program may call MPI on a stack of 64 KiB, and libdw alone can take 150 KiB. */
#pragma once

/* Calls `function` on a stack of our own. There is only one, so calls must not overlap. */
void large_stack_run(void (*function)(void *context), void *context);

/* From within `function`: returns from large_stack_run at once. */
_Noreturn void large_stack_leave(void);
