/* Asks running ranks where they are, through files beside their flight recorders.
 *
 * A question is an empty file, which a rank's watcher thread notices. The answer is a fresh copy of
 * the recorder in a file of its own, since another host may not see a mapping's latest stores. */
#pragma once

#include "base/json.h"

#include <limits.h>
#include <stdbool.h>

#define QUESTION_SUFFIX ".question"
#define ANSWER_SUFFIX ".answer"

/* The hidden file with this suffix beside a recorder. Async-signal-safe. */
struct question_file {
    char path[PATH_MAX];
} question_file(const char *recorder, const char *suffix);

/* For a rank: whether its owner has asked since the last time. */
bool question_take(const char *recorder);

/* A new object, which has an array of paths, sorted by rank, under each flight_job_key. Recorders
 * of other users are left out, and so are those of earlier jobs with the same key. */
json_t *questions_sort_by_job(const json_t *paths);

/* Asks the ranks whose recorders have these paths, and waits at most `seconds` without any new
 * answer. `meanwhile`, which may be NULL, is called now and then. Returns an array of what
 * flight_read gives, with "answered" set, and "condition" for a rank on this host that cannot. */
json_t *questions_ask(const json_t *recorders, double seconds, void (*meanwhile)(void));
