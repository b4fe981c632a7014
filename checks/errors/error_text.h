/* The library's words for an error code. */
#pragma once

#include "checks/report.h"

/* Their first line. */
struct phrase error_text(int code);
