/* How to get from a function's frame to its caller's, read from .eh_frame. Only what compilers
 * write for ordinary functions is understood. Nothing here allocates or makes a system call. */
#pragma once

#include "symbols/frame_rule_reader.h"

/* Where the frame ends (its CFA). The return address lies just below that. */
enum frame_shape {
    FRAME_ODD, /* a signal frame, some assembly, or code without unwind tables */
    FRAME_OUTERMOST,
    FRAME_FROM_SP,
    FRAME_FROM_FP,
    FRAME_REALIGNED, /* the word at FP + cfa_offset says, and the caller's FP is saved at FP */
};

struct frame_rule {
    int32_t cfa_offset;
    int16_t fp_offset; /* of the caller's FP from the CFA; 0 if it is still in the register */
    uint8_t shape;
};

/* `table` is the .eh_frame_hdr of the loaded object that holds the instruction at `pc`. The reader
 * starts as zeros, and must be zeroed again when an object is unloaded. */
struct frame_rule frame_rule_at(struct frame_rule_reader *reader, const void *table, uintptr_t pc);

/* Where the function starts that has a rule at `pc`. */
uintptr_t frame_rule_function_at(const void *table, uintptr_t pc);
