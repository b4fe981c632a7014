/* Where `mpiguard build-backend` puts the back ends that an installed tree lacks. Needs no heap. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Below the installed lib/mpiguard: all that a back end is built from. */
#define BACKEND_SOURCE_FOLDER "source"

/* The folder that adds to `installed`, which is a tree's lib/mpiguard, and has the same layout.
 * It lies in `chosen`, or in the user's home if that is NULL or "". Its path has a hash of the
 * tree's sources, so that no other version's back end is ever loaded. False if there is no home or
 * the tree lacks its sources. */
bool added_backends_folder(char folder[PATH_MAX], const char *installed, const char *chosen);
