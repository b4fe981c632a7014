/* The same macros as in x86_64.inc. A call may change x16 and x17, and only a jump through one of
 * those may enter a function that checks its branch targets. */

/* The load acquires, since another thread may just have prepared the back end that it leads to. */
.macro ARCH_JUMP_THROUGH slot, unfilled
    adrp x17, \slot
    add x17, x17, :lo12:\slot
    ldar x16, [x17]
    br x16
\unfilled:
    b first_call
.endm

.macro CHOOSE_AND_JUMP chooser, prepare:vararg
    stp x29, x30, [sp, -80]!
    .cfi_adjust_cfa_offset 80
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    \prepare
    bl \chooser
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldp x29, x30, [sp], 80
    .cfi_adjust_cfa_offset -80
    .cfi_restore x29
    .cfi_restore x30
    br x16
.endm

.macro ARCH_CHOOSE_BY_SLOT chooser
    CHOOSE_AND_JUMP \chooser, mov x0, x17
.endm

.macro ARCH_CHOOSE_BY_CALLER chooser
    CHOOSE_AND_JUMP \chooser, mov x2, x30
.endm
