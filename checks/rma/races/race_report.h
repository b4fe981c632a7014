#pragma once

#include "checks/rma/races/conflicts.h"

struct race {
    const struct access_record *a, *b;
    enum conflict conflict;
    int64_t address;    /* their first common byte, measured as they are */
    int target;         /* a rank of a's window */
    const char *unless; /* as in struct unordered */
};

void race_report(const struct race *race);

/* "a store", "MPI_Put", "the buffer of MPI_Get" */
enum { ACCESS_NAME_SIZE = 64 };
const char *access_name(const struct access_record *record, char text[static ACCESS_NAME_SIZE]);
