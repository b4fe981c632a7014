/* A judge's finding, as text that the rank which got the wrong result reports. */
#pragma once

#include "state/function.h"
#include "symbols/stack.h"

#include <stdio.h>

/* What one member tells a judge. */
struct contribution {
    char *bytes; /* aligned to 8 */
    int world_rank;
    char *verdict; /* the judge's answer; NULL if the member got what it should */
    size_t verdict_size;
};

/* A judge sees every member's contribution, in the order of the members. */
typedef void round_judge(struct contribution *contributions, int count);

/* Write the rest of a headline that starts with the function's name, and each detail, on a line of
 * its own. Then fclose. NULL if memory ran out. */
FILE *verdict_open(struct contribution *contribution);

/* What is written from here on is a C program that shows the fault. */
void verdict_begin_program(FILE *verdict, const char *file_name);

void verdict_report(const struct function *function, const struct stack *stack, const char *verdict,
                    size_t size);
