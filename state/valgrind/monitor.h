/* Questions to memcheck, through its monitor commands. The user's own valgrind log is untouched. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

/* Set by monitor_start. */
extern struct monitor {
    bool answers;       /* false with --xml=yes, for example */
    bool is_relaunched; /* we started valgrind, with a log file that only we need to read */
} monitor;

void monitor_start(void);

/* -1 without an answer. */
long monitor_count_distinct_errors(void);

/* Returns memcheck's answer, for the caller to free; or NULL. */
char *monitor_ask(const char *format, ...) PRINTF_LIKE(1);

/* With valgrind's -s, every distinct error so far and its count; with --log-file, every error;
 * otherwise only the latest. For the caller to free; or NULL. */
char *monitor_list_errors(void);

/* Was this the last value that valgrind was given for an option such as "--leak-check=", on its
 * command line or in VALGRIND_OPTS? */
bool monitor_option_is(const char *prefix, const char *wanted);
