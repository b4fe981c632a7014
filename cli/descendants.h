/* Finds MPI programs that run without the preload. Once a process has lost it, the shim cannot see
 * what that process starts, so the command looks at its own descendants from time to time. */
#pragma once

/* Leaves a marker in `folder` for each one that has loaded MPI without the preload. */
void descendants_mark_unchecked(const char *folder);

/* Sends a signal to each of them, with or without MPI. */
void descendants_signal(int number);
