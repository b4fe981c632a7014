/* Every exported MPI name jumps through a slot of its own. Jumping keeps the arguments, whatever
 * their types are in this ABI, and the program's return address. */
#include "base/arch/arch.h"
#include ARCH_MACROS

.macro FUNCTION name, body:vararg
    .text
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    \body
    .cfi_endproc
    .size \name, . - \name
.endm

.macro ENTRY name
    .globl \name
    FUNCTION \name, ARCH_JUMP_THROUGH 1f, 2
    .data
    .p2align 3
1:  .quad 2b, 3f /* a struct entry */
    .section .rodata.str1.1, "aMS", @progbits, 1
3:  .asciz "\name"
.endm

#include "generated/entries.inc"

    FUNCTION first_call, ARCH_CHOOSE_BY_SLOT entry_resolve
    .globl dlsym
    FUNCTION dlsym, ARCH_CHOOSE_BY_CALLER lookup_choose

    .section .note.GNU-stack, "", @progbits
