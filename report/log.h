/* The log of this process: one JSON record a line, as docs/internals/file-formats.md describes. */
#pragma once

#include "base/json.h"
#include "base/macros.h"

#include <stdbool.h>

enum { LOG_VERSION = 1, LOG_TEXT_BYTES_MAX = 1024 };
#define LOG_SUFFIX ".jsonl"
/* An empty file with this after a log's name says that the log lacks records. */
#define LOG_FAILURE_SUFFIX ".incomplete"
/* The command listens for these words, to learn that ranks elsewhere are being checked. */
#define LOG_OUT_OF_REACH "is checked on a host that cannot see the log folder"

/* A process's "phase": how far it has got with MPI. */
#define LOG_PHASE_NOT_STARTED "not started"
#define LOG_PHASE_RUNNING "running"
#define LOG_PHASE_FINALIZED "finalized"
#define LOG_PHASE_ABORTED "aborted"

/* Makes the log, if the options ask for one. Prints the cause and returns false if it cannot. */
bool log_open(void);

/* NULL if this process has no log, or it has failed. */
const char *log_file_path(void);
/* A new string, without secrets. */
json_t *log_command_line(void);

/* False in a forked child, until it opens a log of its own. */
bool log_belongs_to_this_process(void);

/* These return once the kernel has the record, and do nothing without a log. The first takes the
 * reference; the second is async-signal-safe. */
void log_write(json_t *record);
void log_write_line(const char *line, size_t size);
/* Needs no heap, so it works when memory has run out. For a short record of numbers and our own
 * words, which need no escapes. */
PRINTF_LIKE(1) void log_write_plain(const char *format, ...);

/* Whether an mpiguard command shows the log's findings, and fails the run for them. */
bool log_is_collected(void);
/* Whether that command cannot see this host's files. */
bool log_is_out_of_reach(void);
bool log_has_failed(void);
