/* The hooks under their public names. Valgrind replaces every exported allocation function that
 * has a size, which would take the hooks away; these have none. */
#ifdef __x86_64__
#define JUMP jmp
#define LIBC_VERSION GLIBC_2.2.5
#else
#define JUMP b
#define LIBC_VERSION GLIBC_2.17
#endif

.macro hook name, target
    .globl \name
    .type \name, %function
\name:
    JUMP \target
.endm

/* UCX and Open MPI overwrite the code that dlsym finds under these names, and it must be libc's,
 * which free() calls. A version that is not the default is linked to, but dlsym passes over it. */
.macro hook_past_dlsym name, target, version=LIBC_VERSION
    hook entry_\name, \target
    .symver entry_\name, \name@\version, remove
.endm

    .text
    .cfi_startproc
.irp name, malloc, calloc, realloc, reallocarray, free, posix_memalign, aligned_alloc, memalign
    hook \name, hook_\name
.endr
.irp name, valloc, pvalloc, malloc_usable_size
    hook \name, hook_\name
.endr
    hook __libc_start_main, hook_libc_start_main
    hook __asan_default_options, hook_asan_default_options

.irp name, mmap, munmap, mremap, mprotect, madvise, sbrk, shmat
    hook_past_dlsym \name, hook_\name
.endr
    hook_past_dlsym mmap64, hook_mmap
    hook sem_open, hook_sem_open

#define NEW(name, form) hook name, hook##name
#define DELETE(name, form) hook name, hook##name
#include "interpose/allocator/operators.inc"
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
