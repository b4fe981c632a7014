/* Below a process that has lost the preload, the shim sees nothing that make, tox or the like go on
 * to start. So the command looks at its descendants from time to time. */
#pragma once

/* Leaves a marker in `folder` for each one that has loaded MPI without the preload. */
void descendants_mark_unchecked(const char *folder);
