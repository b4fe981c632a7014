
# The part for x86-64, where the test stands in the place of the call.

# Emitted once in each object file, and kept once in each program or library.
.macro mpiguard_entry name, offset
    .weak mpiguard.\name
    .hidden mpiguard.\name
    .type mpiguard.\name, @function
mpiguard.\name:
    movq mpiguard_probes@GOTPCREL(%rip), %rax
    testq %rax, %rax
    jz .Lunguarded_\name
    jmp *\offset(%rax)
.Lunguarded_\name:
.endm

.macro mpiguard_runtime
.ifndef .Lhas_runtime
    .set .Lhas_runtime, 1
    .weak mpiguard_probes
    .pushsection .text.mpiguard, "axG", @progbits, mpiguard.access, comdat
    mpiguard_entry access, .Lon_access
    movq $-1, .Lquiet_size(%rsi)
    movq %rdi, %rax
    ret
    mpiguard_entry range, .Lon_access
    ret
    .irp name, memcpy, memmove, memset
    mpiguard_entry \name, .Lon_\name
    jmp \name@PLT
    .endr
    .irp name, load_module, unload_module
.Lbefore_\name:
    .byte 0xf3, 0x0f, 0x1e, 0xfa # endbr64
    leaq mpiguard.access(%rip), %rdi
    mpiguard_entry \name, .Lon_\name
    ret
    .endr
    .section .init_array, "awG", @init_array, mpiguard.access, comdat
    .balign 8
    .quad .Lbefore_load_module
    .section .fini_array, "awG", @fini_array, mpiguard.access, comdat
    .balign 8
    .quad .Lbefore_unload_module
    .popsection
.endif
.endm

# The address is in %rdi. As in a call, any scratch register may change.
.macro mpiguard_probe size, is_store, kind, keeps_address=0
    movq %rdi, %rax
    subq .Lprobe\@+.Lquiet_low(%rip), %rax
    cmpq .Lprobe\@+.Lquiet_size(%rip), %rax
    jb .Ldone\@
    cmpq .Lprobe\@+.Lnext(%rip), %rdi
    jne .Ltell\@
    cmpq .Lprobe\@+.Lstop(%rip), %rdi
    jne .Lstep\@
.Ltell\@:
    leaq .Lprobe\@(%rip), %rsi
    movl $(\size * 2 + \is_store + \kind), %edx
    mpiguard_real_call mpiguard.access
    .if \keeps_address
        movq %rax, %rdi
    .endif
    jmp .Ldone\@
.Lstep\@:
    movq .Lprobe\@+.Lstride(%rip), %rax
    addq %rdi, %rax
    movq %rax, .Lprobe\@+.Lnext(%rip)
.Ldone\@:
    mpiguard_probe_data .Lprobe\@
.endm

# Around an operation on `address` that may order ranks or threads. It keeps all integer arguments
# and results. The unwind tables do not know of the pushes, so no stack is taken for these kinds.
.macro mpiguard_sync kind, address=%rdi
    movq \address, %r11
    subq .Lprobe\@+.Lquiet_low(%rip), %r11
    cmpq .Lprobe\@+.Lquiet_size(%rip), %r11
    jb .Ldone\@
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r10
    pushq %\register
    .endr
    movq \address, %rdi
    leaq .Lprobe\@(%rip), %rsi
    movl $(2 + \kind), %edx
    mpiguard_real_call mpiguard.access
    .irp register, r10, r9, r8, rcx, rdx, rsi, rdi, rax
    popq %\register
    .endr
.Ldone\@:
    mpiguard_probe_data .Lprobe\@
.endm

# The size is in %rsi.
.macro mpiguard_range is_store
    leaq \is_store(%rsi,%rsi), %rdx
    xorl %esi, %esi
    mpiguard_real_call mpiguard.range
.endm

.macro mpiguard_redirect name
    mpiguard_real_call mpiguard.\name
.endm

# Atomic operations are left to the hooks. All are done sequentially consistent. The registers are
# those of one size: `result` is part of %rax, `scratch` of %rcx, `second` of %rsi, `third` of %rdx.
.macro mpiguard_atomic operation, result, scratch, second, third
    mpiguard_sync .Lwill_write
    .ifc \operation, store
        xchg \second, (%rdi)
        .exitm
    .endif
    mpiguard_update_\operation \result, \scratch, \second, \third
    mpiguard_sync .Lhas_read
.endm

.macro mpiguard_update_compare_exchange result, scratch, second, third
    mov (%rsi), \result
    lock cmpxchg \third, (%rdi)
    je .Lswapped\@
    mov \result, (%rsi)
.Lswapped\@:
    sete %al
    movzbl %al, %eax
.endm

.macro mpiguard_update_compare_value result, scratch, second, third
    mov \second, \result
    lock cmpxchg \third, (%rdi)
.endm

.macro mpiguard_update operation, is_negated, result, scratch, second
    mov (%rdi), \result
.Lretry\@:
    mov \result, \scratch
    \operation \second, \scratch
    .if \is_negated
        not \scratch
    .endif
    lock cmpxchg \scratch, (%rdi)
    jne .Lretry\@
.endm

.macro mpiguard_define_update name, operation, is_negated=0
    .macro mpiguard_update_\name result, scratch, second, third
        mpiguard_update \operation, \is_negated, \result, \scratch, \second
    .endm
.endm

.irp name, mov, add, sub, and, or, xor
    mpiguard_define_update \name, \name
.endr
mpiguard_define_update nand, and, 1

# A program may wait for another rank's flag with an atomic load, so those are probed.
.macro mpiguard_atomic_load size, result
    mpiguard_probe \size, 0, .Lvolatile, 1
    mov (%rdi), \result
    mpiguard_sync .Lhas_read
.endm

# For what may both give and take order at any time until the program's next access.
.macro mpiguard_unknown_atomic address=%rdi
    mpiguard_sync .Lwill_write, \address
    mpiguard_sync .Lwill_read, \address
.endm

.macro mpiguard_fence
    mpiguard_unknown_atomic $0
    mfence
.endm

.macro mpiguard_library_atomic name, address=%rdi
    mpiguard_unknown_atomic \address
    mpiguard_real_call \name@PLT
.endm

.macro mpiguard_library name, kind
    mpiguard_sync \kind
    mpiguard_real_call \name@PLT
.endm

mpiguard_atomic_hooks __tsan_atomic8, 1, %al, %cl, %sil, %dl
mpiguard_atomic_hooks __tsan_atomic16, 2, %ax, %cx, %si, %dx
mpiguard_atomic_hooks __tsan_atomic32, 4, %eax, %ecx, %esi, %edx
mpiguard_atomic_hooks __tsan_atomic64, 8, %rax, %rcx, %rsi, %rdx
mpiguard_hook __kmpc_flush, mpiguard_library_atomic __kmpc_flush, $0

# Only clang has this one, and only with -mcx16. It takes both values in registers.
.macro mpiguard_wide_compare_value
    mpiguard_unknown_atomic
    movq %rbx, %r11
    movq %rsi, %rax
    movq %rcx, %rbx
    movq %r8, %rcx
    lock cmpxchg16b (%rdi)
    movq %r11, %rbx
.endm

.macro mpiguard_catch_calls
    .macro call target:vararg
        .ifdef ".Lhook \target"
            mpiguard_do_\target
            mpiguard_runtime
        .else
            mpiguard_real_call \target
        .endif
    .endm
.endm

# The instruction can be had only while no macro has its name.
.macro mpiguard_real_call target:vararg
    .purgem call
    call \target
    mpiguard_catch_calls
.endm

mpiguard_catch_calls

.macro callq target:vararg
    call \target
.endm
