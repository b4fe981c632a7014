/* A function that jumps to the address at `slot`. At `unfilled`, it goes to first_call instead. */
.macro ARCH_JUMP_THROUGH slot, unfilled
    jmp *\slot(%rip)
\unfilled:
    lea \slot(%rip), %r11
    jmp first_call
.endm

/* Calls `chooser`, and jumps to the function that it returns with all arguments as they were. */
.macro CHOOSE_AND_JUMP chooser, prepare:vararg
.irp register, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %rax
    push \register
    .cfi_adjust_cfa_offset 8
.endr
    \prepare
    call \chooser
    mov %rax, %r11
.irp register, %rax, %r9, %r8, %rcx, %rdx, %rsi, %rdi
    pop \register
    .cfi_adjust_cfa_offset -8
.endr
    jmp *%r11
.endm

/* For first_call: `chooser` gets the address of the slot. */
.macro ARCH_CHOOSE_BY_SLOT chooser
    CHOOSE_AND_JUMP \chooser, mov %r11, %rdi
.endm

/* `chooser` gets the function's first two arguments, and its return address. */
.macro ARCH_CHOOSE_BY_CALLER chooser
    CHOOSE_AND_JUMP \chooser, mov 56(%rsp), %rdx
.endm
