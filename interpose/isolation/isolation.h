/* A back end uses its own copies of libc, jansson, libdw and libunwind, in a linker namespace of
 * their own. The program's libraries cannot take their place, nor they the program's; and the
 * program's heap, locale, errno and sanitizer are out of our way, as we are out of theirs. */
#pragma once

/* Why the back end cannot run, or NULL. */
const char *isolation_failure(void);
