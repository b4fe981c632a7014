
# The part for AArch64. A compiler has fitted its short branches and its jump tables to the size of
# its own code, so a hook's call must stay one instruction. It leads to a stub for that call alone.
# A stub ends in a jump where a stack may be taken, so that the program's line is the first frame.

# Emitted once in each object file, and kept once in each program or library.
.macro mpiguard_entry name, offset
    .weak mpiguard.\name
    .hidden mpiguard.\name
    .type mpiguard.\name, %function
mpiguard.\name:
    adrp x16, :got:mpiguard_probes
    ldr x16, [x16, :got_lo12:mpiguard_probes]
    cbz x16, .Lunguarded_\name
    ldr x16, [x16, \offset]
    br x16
.Lunguarded_\name:
.endm

.macro mpiguard_address register, label
    adrp \register, \label
    add \register, \register, :lo12:\label
.endm

.macro mpiguard_runtime
.ifndef .Lhas_runtime
    .set .Lhas_runtime, 1
    .weak mpiguard_probes
    .pushsection .text.mpiguard, "axG", %progbits, mpiguard.access, comdat
    .balign 4
    mpiguard_entry access, .Lon_access
    mov x9, -1
    str x9, [x1, .Lquiet_size]
    ret
    mpiguard_entry atomic_load, .Lon_atomic_load
    mov x9, -1
    str x9, [x1, .Lquiet_size]
    ret x3
    mpiguard_entry range, .Lon_access
    ret
    .irp name, memcpy, memmove, memset
    mpiguard_entry \name, .Lon_\name
    b \name
    .endr
    .irp name, load_module, unload_module
.Lbefore_\name:
    hint 34 // bti c
    adr x0, .Lbefore_\name
    mpiguard_entry \name, .Lon_\name
    ret
    .endr
    .section .init_array, "awG", %init_array, mpiguard.access, comdat
    .balign 8
    .quad .Lbefore_load_module
    .section .fini_array, "awG", %fini_array, mpiguard.access, comdat
    .balign 8
    .quad .Lbefore_unload_module
    .popsection
.endif
.endm

# Goes to `label` if the address is in the probe's quiet range. Leaves the probe's address in x10.
.macro mpiguard_if_quiet probe, address, label
    mpiguard_address x10, \probe
    ldp x11, x12, [x10, .Lquiet_low]
    sub x11, \address, x11
    cmp x11, x12
    b.lo \label
.endm

# The address is in x0. Either jumps to the entry, or goes on at `passed`, which must come next.
.macro mpiguard_test probe, size_and_kind, entry, passed
    mpiguard_if_quiet \probe, x0, \passed
    ldp x11, x12, [x10, .Lnext]
    cmp x0, x11
    b.ne .Ltell\@
    cmp x0, x12
    b.ne .Lstep\@
.Ltell\@:
    mov x1, x10
    mov x2, \size_and_kind
    b mpiguard.\entry
.Lstep\@:
    ldr x11, [x10, .Lstride]
    add x11, x11, x0
    str x11, [x10, .Lnext]
.endm

.macro mpiguard_probe size, is_store, kind
    mpiguard_test .Lprobe\@, (\size*2+\is_store+\kind), access, .Ldone\@
.Ldone\@:
    mpiguard_probe_data .Lprobe\@
.endm

# Around an operation on `address` that may order ranks or threads. It keeps x0 to x8. No unwind
# table knows of the stub, so no stack is taken for these kinds.
.macro mpiguard_sync_by probe, kind, address
    mpiguard_if_quiet \probe, \address, .Ldone\@
    stp x8, x30, [sp, -80]!
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    mov x0, \address
    mov x1, x10
    mov x2, 2 + \kind
    mpiguard_real_call mpiguard.access
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldp x8, x30, [sp], 80
.Ldone\@:
    mpiguard_probe_data \probe
.endm

.macro mpiguard_sync kind, address=x0
    mpiguard_sync_by .Lprobe\@, \kind, \address
.endm

# The size is in x1.
.macro mpiguard_range is_store
    lsl x2, x1, 1
    add x2, x2, \is_store
    mov x1, 0
    b mpiguard.range
.endm

.macro mpiguard_redirect name
    b mpiguard.\name
.endm

# Atomic operations are left to the hooks. All are done sequentially consistent. `r` is the letter
# of the registers, `extend` widens a value of this size, and `s` ends the instructions for it.
.macro mpiguard_atomic operation, r, extend, s
    mpiguard_sync .Lwill_write
    .ifc \operation, store
        stlr\s \r\()1, [x0]
        .exitm
    .endif
    mov x8, x0
    mpiguard_update_\operation \r, \extend, \s
    mpiguard_sync .Lhas_read, x8
.endm

# Leaves the old value in x0, and in the flags whether it was the expected one.
.macro mpiguard_update_compare_value r, extend, s, expected=1
.Lretry\@:
    ldaxr\s \r\()0, [x8]
    cmp \r\()0, \r\expected, \extend
    b.ne .Ldone\@
    stlxr\s w9, \r\()2, [x8]
    cbnz w9, .Lretry\@
.Ldone\@:
.endm

.macro mpiguard_update_compare_exchange r, extend, s
    ldr\s \r\()3, [x1]
    mpiguard_update_compare_value \r, \extend, \s, 3
    b.eq .Lswapped\@
    str\s \r\()0, [x1]
.Lswapped\@:
    cset w0, eq
.endm

.macro mpiguard_update operation, is_negated, r, s
.Lretry\@:
    ldaxr\s \r\()0, [x8]
    .ifc \operation, mov
        mov \r\()2, \r\()1
    .else
        \operation \r\()2, \r\()0, \r\()1
    .endif
    .if \is_negated
        mvn \r\()2, \r\()2
    .endif
    stlxr\s w9, \r\()2, [x8]
    cbnz w9, .Lretry\@
.endm

.macro mpiguard_define_update name, operation, is_negated=0
    .macro mpiguard_update_\name r, extend, s
        mpiguard_update \operation, \is_negated, \r, \s
    .endm
.endm

.irp name, mov, add, sub, and
    mpiguard_define_update \name, \name
.endr
mpiguard_define_update or, orr
mpiguard_define_update xor, eor
mpiguard_define_update nand, and, 1

# A program may wait for another rank's flag with an atomic load, so those are probed. The entry
# does all that follows the test, with the probe that lies after the first. Without mpiguard it
# comes back to x3.
.macro mpiguard_atomic_load size, r
    mpiguard_probe_data .Lprobe\@
    adr x3, .Lload\@
    mpiguard_test .Lprobe\@, (\size*2+.Lvolatile), atomic_load, .Lload\@
.Lload\@:
    mov x8, x0
    .if \size == 1
        ldarb w0, [x8]
    .elseif \size == 2
        ldarh w0, [x8]
    .else
        ldar \r\()0, [x8]
    .endif
    mpiguard_sync .Lhas_read, x8
.endm

# For what may both give and take order at any time until the program's next access.
.macro mpiguard_unknown_atomic address=x0
    mpiguard_sync .Lwill_write, \address
    mpiguard_sync .Lwill_read, \address
.endm

.macro mpiguard_fence
    mpiguard_unknown_atomic xzr
    dmb ish
.endm

.macro mpiguard_library_atomic name, address=x0
    mpiguard_unknown_atomic \address
    b \name
.endm

.macro mpiguard_library name, kind
    mpiguard_sync \kind
    b \name
.endm

mpiguard_atomic_hooks __tsan_atomic8, 1, w, uxtb, b
mpiguard_atomic_hooks __tsan_atomic16, 2, w, uxth, h
mpiguard_atomic_hooks __tsan_atomic32, 4, w, uxtw
mpiguard_atomic_hooks __tsan_atomic64, 8, x, uxtx
mpiguard_hook __kmpc_flush, mpiguard_library_atomic __kmpc_flush, xzr

# Only clang has this one. It takes both values in registers. A pair is read atomically only if it
# is also written, so a failure writes the old value back.
.macro mpiguard_wide_compare_value
    mpiguard_unknown_atomic
    mov x8, x0
.Lretry\@:
    ldaxp x0, x1, [x8]
    cmp x0, x2
    ccmp x1, x3, 0, eq
    csel x6, x4, x0, eq
    csel x7, x5, x1, eq
    stlxp w9, x6, x7, [x8]
    cbnz w9, .Lretry\@
.endm

.macro mpiguard_catch_calls
    .macro bl target:vararg
        mpiguard_call \target
    .endm
.endm

.macro mpiguard_call target:vararg
    .ifdef ".Lhook \target"
        mpiguard_real_call .Lstub\@
        .pushsection .text.mpiguard_stubs, "ax", %progbits
        .balign 4
.Lstub\@:
        mpiguard_do_\target
        ret
        .popsection
        mpiguard_runtime
    .else
        mpiguard_real_call \target
    .endif
.endm

# The instruction can be had only while no macro has its name.
.macro mpiguard_real_call target:vararg
    .purgem bl
    bl \target
    mpiguard_catch_calls
.endm

mpiguard_catch_calls
