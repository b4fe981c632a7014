/* Gives every run of --explore the standard input that the first one had, unless it is a terminal.
 */
#pragma once

/* Around the first run. What comes through a pipe is copied into `folder` as it passes. */
void input_begin_first_run(const char *folder);
void input_end_first_run(void);

/* A new descriptor for a later run. */
int input_open(void);

/* The file that holds that input, or NULL. */
const char *input_path(void);
