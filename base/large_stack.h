/* The program may call MPI on a stack of 16 KiB, and libdw alone can take 150 KiB. */
#pragma once

enum large_stack { STACK_FOR_LIBDW, STACK_FOR_EVIDENCE, LARGE_STACK_COUNT };

/* Calls `function` on a stack of our own, so calls with one stack must not overlap. The thread is
 * not cancelled meanwhile, which would leave the caller's lock held for ever. */
void large_stack_run(enum large_stack which, void (*function)(void *context), void *context);

/* From within `function`: returns from large_stack_run at once. */
_Noreturn void large_stack_leave(enum large_stack which);
