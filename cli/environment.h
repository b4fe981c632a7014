/* Brings the preload and the options to every rank that the command starts, on any host. */
#pragma once

#include <stdbool.h>

/* These print the cause and return false if they fail. The first sets everything for ranks that
 * are to log in `folder`; `collector` is the value of that internal option. */
bool environment_prepare_ranks(const char *folder, const char *collector);
bool environment_add_preload(void);

/* Frees `value`. */
void environment_set(const char *variable, char *value);

/* A new list of `first` and then `second`, unless `second` starts with `first` already. Either may
 * be NULL. */
char *list_join(const char *first, char separator, const char *second);
