/* Whether a source file on disk is the text that a compilation unit was built from. */
#pragma once

#include <elfutils/libdwfl.h>

enum source_match {
    SOURCE_DIFFERS, /* or is not there */
    SOURCE_LIKELY,  /* written after the link, as by a checkout, with no sign of a change: it may be
                       shown, but no finding may rest on it */
    SOURCE_MATCHES,
};

/* Judges the file around `line`. libdw must be locked. */
enum source_match source_match(Dwfl_Module *module, Dwarf_Die *unit, const char *path, long line);
