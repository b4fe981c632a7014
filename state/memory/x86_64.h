/* What the memory checks must know of the processor. The other branches are for AArch64. */
#pragma once

#include <elfutils/libdwfl.h>

#ifdef __x86_64__
enum { DWARF_SP = 7, DWARF_FP = 6 };
#else
enum { DWARF_SP = 31, DWARF_FP = 29 };
#endif

/* Clang places variables from the stack pointer as the prologue left it, even at a call for which
 * it has pushed arguments. Returns how far the pointer has moved since, or -1 if that is unknown.
 */
int64_t clang_pushed_bytes(Dwfl_Module *module, Dwarf_Die *function, Dwarf_Addr pc);
