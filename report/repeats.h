/* Counts how often each finding of this process recurs. Only the first occurrence is described;
 * the log gets the number of later ones from time to time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct repeat_counter;

/* Counts one more occurrence if `key` is known, and else returns NULL. A key stands for a rule,
 * call and stack, so that a repeat is recognised without symbols. Unless `is_exact`, the log may
 * lag behind. */
struct repeat_counter *repeats_count(uint64_t key, bool is_exact);

/* From now on, `key` is counted there too. */
void repeats_add_key(uint64_t key, struct repeat_counter *counter);

/* Counts an occurrence of a new key, whose finding has this cause and this path of calls. Sets
 * `is_first` if it needs a record of its own. NULL if memory has run out. */
struct repeat_counter *repeats_add(uint64_t key, uint64_t cause, uint64_t path, bool *is_first);

/* Counts a record for this cause, and returns whether it is the first. */
bool repeats_add_path(uint64_t cause);

/* The finding is in the log under `id`, so its repeats may follow. */
void repeats_start_logging(struct repeat_counter *counter, uint64_t id);

/* Logs that the library has refused the call of one occurrence, after logging the exact count. */
void repeats_log_refusal(struct repeat_counter *counter);

/* Logs all counts that have grown. */
void repeats_flush(void);

/* For a forked child, whose log does not have its parent's findings. */
void repeats_forget(void);
