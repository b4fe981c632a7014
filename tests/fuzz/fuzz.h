/* What the harnesses share. */
#pragma once

#include "base/macros.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each harness defines this. It returns whether the parser has made sense of the input, as it must
 * of every seed: a seed that an outdated checksum or layout stops would test nothing. */
bool fuzz(const char *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* For a harness with several parsers: the first line of the input names one, which gets the rest.
 * `text` is a copy with a zero byte after it, and may be changed. */
typedef bool fuzz_parser(char *text, size_t size);
struct named_parser {
    const char *name;
    fuzz_parser *parse;
};
bool fuzz_by_name(const struct named_parser *parsers, size_t count, const char *bytes, size_t size);

/* A path in a folder that is removed at the end. It lasts until the next call of either. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const void *bytes, size_t size);

/* A block of exactly this size, so that ASan sees a read past its end. */
void *copy_of(const void *bytes, size_t size);
