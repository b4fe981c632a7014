/* How the program and its MPI library were built. These return new values. */
#pragma once

#include "base/json.h"

/* The compilers that have signed the file, as one string; "" if that has been stripped. */
json_t *binary_compilers(const char *path);

/* By file name: of the program, and of the object that holds `library_code`. */
json_t *binaries_build_ids(const void *library_code);
