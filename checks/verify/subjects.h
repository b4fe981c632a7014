/* The messages that --verify sends on its topic. Each starts with its subject. */
#pragma once

#include <stdint.h>

enum subject { SUBJECT_MISMATCH, SUBJECT_CONTRIBUTION, SUBJECT_VERDICT };

/* As wide as the alignment of a message. */
typedef uint64_t subject_word;
