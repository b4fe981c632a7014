/* A stand-alone C program that shows a wrong reduction. */
#pragma once

#include "checks/verify/arithmetic/expectation.h"
#include "checks/verify/collectives/recomputation.h"

/* One wrong element. */
struct wrong_element {
    const struct contribution *contributions;
    int member_count, member;
    const struct slice_head *head; /* that member's */
    int64_t offset;                /* in the slice */
    struct expectation expectation;
};

/* Appends the program to a verdict. */
void reproducer_write(FILE *verdict, const struct wrong_element *wrong);
