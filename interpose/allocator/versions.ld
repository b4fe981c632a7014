/* The versions under which libc exports mmap and the like, on x86-64 and AArch64: see exports.S. */
VERSION {
    GLIBC_2.2.5 {};
    GLIBC_2.17 {};
}
