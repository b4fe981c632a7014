/* The shape of the unwritten part of a buffer, and whether it shows a fault. */
#pragma once

#include "checks/memory/evidence.h"

enum { GAPS_TEXT_SIZE = 160 };

enum gaps_shape {
    GAPS_SCATTERED,
    GAPS_ONE,
    GAPS_TAIL,
    GAPS_STRIDED,
    GAPS_MEMBER,
};

struct gaps {
    enum gaps_shape shape;
    bool matter;                 /* more is unwritten than padding and spare capacity explain */
    bool is_typed;               /* some of it is elements, and not just bytes or padding */
    struct position first;       /* that matters */
    int64_t elements, unwritten; /* basic elements of the datatype */
    int64_t length, stride;      /* of GAPS_STRIDED, in elements */
    int64_t member_gaps;         /* how many records lack `member` */
    char member[GAPS_TEXT_SIZE];
};

/* For a buffer in which unwritten data was found. `described` is the call that was given it. */
void gaps_find(struct evidence *evidence, struct call *described, struct gaps *gaps);
