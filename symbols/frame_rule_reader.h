/* The state of frame_rule.c, for which its user finds the room. */
#pragma once

#include <stdint.h>

enum { REMEMBERED_ROWS_MAX = 8, LONG_FDE_BITS = 5 };

struct cfi_bytes {
    const uint8_t *next, *end;
};

/* Where the caller's value of a register is. */
struct cfi_saved {
    enum { SAVED_NOT, SAVED_AT_CFA, SAVED_AT_FP, SAVED_UNDEFINED, SAVED_ELSEWHERE } place;
    int64_t offset;
};

struct cfi_row {
    uint64_t cfa_register;
    int64_t cfa_offset;
    enum { CFA_IS_SUM, CFA_IS_LOADED, CFA_IS_OTHER } cfa_form;
    struct cfi_saved fp, sp, return_address;
};

/* Runs the instructions of a CIE, and then those of an FDE. */
struct cfi_machine {
    uint64_t code_factor, return_register;
    int64_t data_factor;
    unsigned address_bytes;
    const uint8_t *fde;
    struct cfi_bytes program;
    uintptr_t reached, pc, code_end; /* `row` holds from `reached` up to `pc` */
    struct cfi_row row, initial, remembered[REMEMBERED_ROWS_MAX];
    unsigned remembered_count;
    struct cfi_saved ignored;
};

/* A function with thousands of calls has as many rows. Its calls are mostly met in order, so a
 * search goes on from where the last one stopped. */
struct frame_rule_reader {
    struct cfi_machine for_short, for_long[1 << LONG_FDE_BITS];
};
