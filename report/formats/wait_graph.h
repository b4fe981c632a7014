#pragma once

#include "base/json.h"

/* A finding's "waits" as inline SVG: ranks on a circle, and an arrow for each wait. */
void wait_graph_write(FILE *out, const json_t *waits);
