/* Predicts, from a command line and its environment, whether an MPI program escapes the check. */
#pragma once

/* Leaves a marker if this command, which is about to be run, starts an MPI program that will not be
 * checked. `file` is looked up in `folders` unless it has a slash. Safe between vfork and exec. */
void command_examine(const char *file, const char *folders, char *const *argv,
                     char *const *environment);

/* Where libc looks for programs if PATH is not set. */
#define DEFAULT_PATH "/bin:/usr/bin"
