/* Ranks against the CPUs that they are granted. */
#pragma once

#include "base/json.h"

/* Adds to the diagnosis, and returns how many ranks this host is likely to run. */
long cpus_examine(char *const *launch_line);

/* What the ranks themselves have said. `hosts` starts as an empty object. */
void cpus_add_rank(json_t *hosts, const char *host, const char *numbers);
void cpus_examine_ranks(const json_t *hosts);
