/* What the environment says about a job. These return new values. */
#pragma once

#include "base/json.h"

json_t *settings_launcher(void);

/* The variables on an allow-list. Reports get attached to public bug reports, and the rest of the
 * environment may hold secrets. */
json_t *settings_allowed(void);
