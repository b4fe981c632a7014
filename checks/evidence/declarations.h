/* Which names of a compilation unit stand for ordinary variables. libdw must be locked. */
#pragma once

#include <elfutils/libdw.h>
#include <stddef.h>

/* A name that is declared several times has the last of these that fits any declaration. */
enum declared { DECLARED_NOT, DECLARED_TYPE, DECLARED_FUNCTION, DECLARED_PLAIN, DECLARED_ATOMIC };

/* Volatile counts as atomic. Letter case makes no difference. A pointer or an array counts as what
 * it leads to. */
enum declared declared_as(Dwarf_Die *unit, const char *name, size_t length);
