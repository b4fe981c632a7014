/* Lines of source files, for findings to quote. */
#pragma once

#include "base/json.h"

/* A new array of the lines from `first` to `last`, counted from 1, as far as the file has them. */
json_t *source_lines(const char *path, long first, long last);
