/* Finds, starts and waits for the user's command, and passes signals on to it. */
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
/* The same for all three standard streams. */
bool child_start_with(struct child *child, char **argv, const int streams[3]);

/* Passes signals on for up to `seconds`. Returns true once the child has ended. */
bool child_wait(struct child *child, double seconds);

/* Between two children: the signal that has told mpiguard to end, or 0. */
int child_pending_interruption(void);

/* The file that a shell would run for `name`, or NULL. The caller frees it. */
char *command_find(const char *name);

/* The same with other folders than those of PATH. */
char *command_find_in(const char *name, const char *folders);

/* Prints why a program cannot be run, and returns the status that a shell would give. */
int command_failure(const char *name, int error);
