/* Names the count or displacement that takes a buffer out of its memory. */
#pragma once

#include "checks/memory/validation.h"
#include "report/finding.h"

/* Adds a detail and advice to the finding about `result`, which has a fault. */
void wrong_count_show(struct finding *finding, const struct call *call, const struct buffer *buffer,
                      const struct validation *result);
