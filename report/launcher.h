/* What a process can learn from its launcher without MPI. */
#pragma once

#include <stdbool.h>

/* Whether this process is a rank, or a wrapper around one. */
bool launcher_is_present(void);

/* That of this rank, in words; or "none". */
const char *launcher_name(void);

/* Whether a program of this name, without folders, is a launcher; and whether it is a batch
 * system's, which starts ranks on other hosts without being told so. */
bool launcher_is_named(const char *name);
bool launcher_is_of_site(const char *name);

/* 0 and 1 without a launcher. */
int launcher_rank(void);
int launcher_size(void);

/* Whether this job was started by MPI_Comm_spawn. */
bool launcher_has_spawned(void);

/* True for one rank on each host; or for rank 0 alone, if the launcher does not tell. */
bool launcher_is_first_on_host(void);

/* The same for every rank of a job, on every host. A later job may get it again. Needs no heap. */
struct job_key {
    char text[17];
} launcher_job_key(void);
