/* What a job needs from this machine besides MPI and CPUs. These add to the diagnosis. */
#pragma once

/* `ranks` is how many will run on this host. */
void resources_examine(long ranks);
void valgrind_examine(void);
void watchpoints_examine(void);
