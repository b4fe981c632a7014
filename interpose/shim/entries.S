/* Every exported MPI name jumps through a slot of its own. Jumping keeps the arguments, whatever
 * their types are in this ABI, and the program's return address. */

.macro ENTRY name
    .text
    .globl \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    jmp *1f(%rip)
2:  lea 1f(%rip), %r11
    jmp first_call
    .cfi_endproc
    .size \name, . - \name

    .data
    .p2align 3
1:  .quad 2b, 3f /* a struct entry */

    .section .rodata.str1.1, "aMS", @progbits, 1
3:  .asciz "\name"
.endm

#include "generated/entries.inc"

.macro SAVE register
    push \register
    .cfi_adjust_cfa_offset 8
.endm

.macro RESTORE register
    pop \register
    .cfi_adjust_cfa_offset -8
.endm

    .text
    .type first_call, @function
first_call:
    .cfi_startproc
.irp register, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %rax
    SAVE \register
.endr
    mov %r11, %rdi
    call entry_resolve
    mov %rax, %r11
.irp register, %rax, %r9, %r8, %rcx, %rdx, %rsi, %rdi
    RESTORE \register
.endr
    jmp *%r11
    .cfi_endproc
    .size first_call, . - first_call

    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    mov (%rsp), %rdx
.irp register, %rdi, %rsi, %rax
    SAVE \register
.endr
    call lookup_choose
    mov %rax, %r11
.irp register, %rax, %rsi, %rdi
    RESTORE \register
.endr
    jmp *%r11
    .cfi_endproc
    .size dlsym, . - dlsym

    .section .note.GNU-stack, "", @progbits
