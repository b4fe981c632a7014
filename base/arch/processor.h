/* What depends on the processor, and must be known when compiling: for x86-64, and else AArch64. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
enum { DWARF_FP = 6, DWARF_SP = 7, LONG_DOUBLE_DATA_BYTES = 10 };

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

#define ARCH_WIDE_VECTORS
#define arch_has_wide_vectors() false
#define arch_examine_processor()

static ALWAYS_INLINE void arch_fill_below_stack_pointer(size_t bytes, uint64_t value)
{
    volatile uint64_t area[bytes / sizeof value];
    for (size_t i = 0; i < bytes / sizeof value; i++)
        area[i] = value;
}

#define ARCH_SYSTEM_CALL(result, words)                                                            \
    register long x8 __asm__("x8") = (words)[0], x0 __asm__("x0") = (words)[1],                    \
                     x1 __asm__("x1") = (words)[2], x2 __asm__("x2") = (words)[3];                 \
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");                   \
    (result) = x0
#endif
