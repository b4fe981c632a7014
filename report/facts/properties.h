/* The "properties" of a job in the report: what a maintainer would ask about its machine, build and
 * settings. */
#pragma once

/* Writes them to this rank's log, if it has one. `library_code` is any address in libmpi. */
void properties_log(const char *library_version, const void *library_code);
