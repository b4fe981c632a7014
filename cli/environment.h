/* Brings the preload and the options to every rank that the command starts, on any host. */
#pragma once

#include <stdbool.h>

/* These print the cause and return false if they fail. The first sets everything for ranks that
 * are to log in `folder`; `collector` is the value of that internal option. */
bool environment_prepare_ranks(const char *folder, const char *collector);
bool environment_add_preload(void);

/* What every rank needs, in the form of a launcher's lists. */
#define OUR_VARIABLES "LD_PRELOAD,MPIGUARD_OPTIONS"

/* These come after environment_prepare_ranks, and return new text. The first joins the user's value
 * for one of our variables with ours. The second puts ours into a list for srun's --export, and may
 * take the list's LD_PRELOAD into the environment. */
char *environment_merged_value(const char *name, const char *value);
char *environment_merged_exports(const char *list);

/* Frees `value`. */
void environment_set(const char *variable, char *value);

/* A new list of `first` and then `second`, unless `second` starts with `first` already. Either may
 * be NULL. */
char *list_join(const char *first, char separator, const char *second);
