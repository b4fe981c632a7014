/* Counts how often each finding of this process recurs. Only the first occurrence is described;
 * the log gets the number of later ones from time to time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct repeat_counter;

/* Counts one more occurrence, if `key` is known. A key stands for a rule, call and stack, so that a
 * repeat is recognised without symbols. */
bool repeats_count(uint64_t key);

/* Counts an occurrence of a new key, whose finding has this cause. Sets `first` to the counter if
 * the cause is new too, and else to NULL. False if memory has run out. */
bool repeats_add(uint64_t key, uint64_t cause, struct repeat_counter **first);

/* The finding is in the log under `id`, so its repeats may follow. */
void repeats_start_logging(struct repeat_counter *counter, uint64_t id);

/* Logs all counts that have grown. */
void repeats_flush(void);

/* For a forked child, whose log does not have its parent's findings. */
void repeats_forget(void);
