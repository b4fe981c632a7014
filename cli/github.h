/* What a run tells GitHub Actions, if --annotations says so. */
#pragma once

#include "report/merge/merge.h"

/* Prints the annotations on standard error, and adds to the step's job summary. */
void github_report(const struct merge *merge);
