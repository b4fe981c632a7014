/* Brings the preload and the options to every rank that the command starts, on any host. */
#pragma once

#include <stdbool.h>

/* These print the cause and return false if they fail. */
bool environment_prepare(void);
bool environment_add_preload(void);

/* A new list with colons that has `first` and then `second`, or only the one that has both. */
char *environment_join(const char *first, const char *second);
