/* How to get from a function's frame to its caller's, read from .eh_frame. Only what compilers
 * write for ordinary functions is understood. Nothing here allocates or makes a system call. */
#pragma once

#include "base/arch/processor.h"
#include "symbols/frame_rule_reader.h"

/* Where the frame ends (its CFA). */
enum frame_shape {
    FRAME_ODD, /* a signal frame, some assembly, or code without unwind tables */
    FRAME_OUTERMOST,
    FRAME_FROM_SP,
    FRAME_FROM_FP,
    FRAME_REALIGNED, /* the word at FP + cfa_offset says, and the caller's FP is saved at FP */
};

/* The caller's FP and the return address are saved at offsets from the CFA. An offset is 0 if the
 * value is still in its register. */
#if ARCH_HAS_LINK_REGISTER
struct frame_rule {
    int32_t cfa_offset, fp_offset, return_offset;
    uint8_t shape;
};
#define frame_return_offset(rule) ((intptr_t)(rule).return_offset)
#else
struct frame_rule {
    int32_t cfa_offset;
    int16_t fp_offset;
    uint8_t shape;
};
#define frame_return_offset(rule) (-(intptr_t)sizeof(void *))
#endif

/* `table` is the .eh_frame_hdr of the loaded object that holds the instruction at `pc`. The reader
 * starts as zeros, and must be zeroed again when an object is unloaded. */
struct frame_rule frame_rule_at(struct frame_rule_reader *reader, const void *table, uintptr_t pc);

/* Where the function starts that has a rule at `pc`. */
uintptr_t frame_rule_function_at(const void *table, uintptr_t pc);
