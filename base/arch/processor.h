/* What depends on the processor, and must be known when compiling: for x86-64, and else AArch64. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
enum { DWARF_FP = 6, DWARF_SP = 7, LONG_DOUBLE_DATA_BYTES = 10 };

/* A call leaves its return address there, and not on the stack. */
#define ARCH_HAS_LINK_REGISTER 0

/* Two words below where the running function's frame ends. Its variables lie below this address,
 * and those of its caller above. */
#define THIS_FRAME __builtin_frame_address(0)
/* How far below THIS_FRAME one of our functions may have saved its caller's frame pointer. */
enum { ARCH_FRAME_RECORD_REACH = 0 };

/* A saved return address, without the signature that it may carry. */
#define arch_plain_code_address(address) ((uintptr_t)(address))
/* Whether a pointer has a tag in bits that the processor ignores. */
#define arch_is_tagged(address) false

/* A function with this attribute may be called only if arch_has_wide_vectors(). */
#define ARCH_WIDE_VECTORS __attribute__((target("avx2")))
#define arch_has_wide_vectors() __builtin_cpu_supports("avx2")
/* Must come first where constructors may not have run yet. */
#define arch_examine_processor() __builtin_cpu_init()

/* It moves the stack pointer, since valgrind grows the stack only as far as that has been. */
static ALWAYS_INLINE void arch_fill_below_stack_pointer(size_t bytes, uint64_t value)
{
    size_t count = bytes / sizeof value;
    __asm__ volatile("sub %[bytes], %%rsp; mov %%rsp, %%rdi; rep stosq; mov %%rdi, %%rsp"
                     : "+c"(count)
                     : [bytes] "r"(bytes), "a"(value)
                     : "rdi", "memory", "cc");
}

/* A system call without libc. The words are its number and three arguments. */
#define ARCH_SYSTEM_CALL(result, words)                                                            \
    __asm__ volatile("syscall"                                                                     \
                     : "=a"(result)                                                                \
                     : "a"((words)[0]), "D"((words)[1]), "S"((words)[2]), "d"((words)[3])          \
                     : "rcx", "r11", "memory")
#else
enum { DWARF_FP = 29, DWARF_SP = 31, LONG_DOUBLE_DATA_BYTES = 16 };

#define ARCH_HAS_LINK_REGISTER 1

/* gcc puts the frame pointer below a function's variables here. */
#define THIS_FRAME ((void *)((char *)__builtin_dwarf_cfa() - 2 * sizeof(void *)))
enum { ARCH_FRAME_RECORD_REACH = 64 << 10 };

static ALWAYS_INLINE uintptr_t arch_plain_code_address(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
}

#define arch_is_tagged(address) ((uintptr_t)(address) >> 56 && !((uintptr_t)(address) << 8 >> 60))

/* Every such processor has NEON, which the compiler uses in ordinary code. */
#define ARCH_WIDE_VECTORS
#define arch_has_wide_vectors() false
#define arch_examine_processor()

static ALWAYS_INLINE void arch_fill_below_stack_pointer(size_t bytes, uint64_t value)
{
    size_t left = bytes;
    __asm__ volatile("1: stp %[value], %[value], [sp, -16]!; subs %[left], %[left], 16; b.ne 1b;"
                     "add sp, sp, %[bytes]"
                     : [left] "+&r"(left)
                     : [bytes] "r"(bytes), [value] "r"(value)
                     : "memory", "cc");
}

#define ARCH_SYSTEM_CALL(result, words)                                                            \
    register long x8 __asm__("x8") = (words)[0], x0 __asm__("x0") = (words)[1],                    \
                     x1 __asm__("x1") = (words)[2], x2 __asm__("x2") = (words)[3];                 \
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");                   \
    (result) = x0
#endif
