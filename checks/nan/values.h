/* Finds NaNs and infinities by their bits, so that no floating-point exception is raised. */
#pragma once

#include "state/buffer.h"

enum nonfinite_kind {
    NONFINITE_NAN = 1,
    NONFINITE_PLUS_INFINITY = 2,
    NONFINITE_MINUS_INFINITY = 4,
    NONFINITE_ANY = 7,
};

struct nonfinite {
    enum nonfinite_kind kind; /* 0 if there is none */
    int64_t element;          /* among the buffer's basic elements */
    const struct basic_type *basic;
};

/* The first of these `kinds` in the first `bytes` of the data. Paint does not count. */
struct nonfinite nonfinite_find(const struct buffer *buffer, int64_t bytes, unsigned kinds);

/* "a NaN", "+infinity" or "-infinity". */
const char *nonfinite_name(enum nonfinite_kind kind);
