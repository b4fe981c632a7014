/* The suppression files of the options, applied to findings. */
#pragma once

#include "base/json.h"
#include "suppressions/suppression.h"

/* Prints the cause and returns false if a file is wrong. */
bool suppress_configure(void);

/* The same for any file, whose entries for mpiguard are only counted. */
bool suppress_count_entries(const char *path, size_t *count);

/* If an entry matches the finding, puts its name into the member "suppressed". */
void suppress_finding(json_t *finding);

const struct suppression *suppress_entries(void);
