/* The suppression files of the options, applied to findings. */
#pragma once

#include "suppressions/suppression.h"

/* Prints the cause and returns false if a file is wrong. */
bool suppress_configure(void);

/* If an entry matches the finding, puts its name into the member "suppressed". */
void suppress_finding(json_t *finding);

const struct suppression *suppress_entries(void);
