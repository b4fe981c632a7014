/* How a rank that no mpiguard command listens to shows its findings. */
#pragma once

#include "base/json.h"
#include "report/rule.h"

/* In full, or in one line if it follows from a finding that this rank has printed. */
void printing_show(json_t *record, enum severity severity);
