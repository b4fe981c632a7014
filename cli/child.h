/* The user's command, while it runs. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int interruption; /* the signal that told mpiguard to end, or 0 */
    int fatal_signal; /* the one that ended the child, or 0 */
    int status;       /* as a shell gives it */
};

/* On failure, prints the cause and sets the status. `errors_to` is a descriptor, or -1 for our own
 * standard error. */
bool child_start(struct child *child, char **argv, int errors_to);

/* Passes signals on for up to `seconds`. Returns true once the child has ended. */
bool child_wait(struct child *child, double seconds);

/* The file that a shell would run for `name`, or NULL. The caller frees it. */
char *command_find(const char *name);
