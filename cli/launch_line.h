/* What the words of the user's command say about its ranks. */
#pragma once

#include <stdbool.h>

bool launch_line_is_launcher(const char *word);

/* Whether a batch system has given us hosts, on which any command may start ranks. */
bool launch_line_is_in_allocation(void);

/* Whether it is a launcher that may start ranks on other hosts. */
bool launch_line_spans_hosts(char *const *command);

/* The command, with our variables put back where a launcher's options, or env, would replace or
 * withhold them. It comes after environment_prepare_ranks. */
char **launch_line_keep_variables(char *const *command);
