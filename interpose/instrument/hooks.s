# `mpiguard cc` gives this file to the assembler ahead of the compiler's output. It turns each call
# of a sanitizer hook into a test of a struct probe (base/probe.h), and adds what little
# runtime that needs to the object file itself. So the result links with any command, and runs
# without mpiguard. This part lists the hooks, and the build appends the processor's macros.

# Offsets in struct probe, and in mpiguard_probes (interpose/instrument/hooks.c).
.set .Lquiet_low, 0
.set .Lquiet_size, 8
.set .Lnext, 16
.set .Lstop, 24
.set .Lstride, 32
.set .Lprobe_size, 48
.set .Lon_access, 0
.set .Lon_memcpy, 8
.set .Lon_memmove, 16
.set .Lon_memset, 24
.set .Lon_load_module, 32
.set .Lon_unload_module, 40
.set .Lon_atomic_load, 48

# enum access_kind, shifted as on_access expects it.
.set .Lunknown, 0
.set .Lplain, 0x100
.set .Lvolatile, 0x200
.set .Lsync, 0x300
.set .Lwill_write, 0x400
.set .Lwill_read, 0x500
.set .Lhas_read, 0x600
.set .Lstarts_threads, 0x700

.macro mpiguard_probe_data label
    .pushsection .bss.mpiguard, "aw", %nobits
    .balign 16
\label:
    .zero .Lprobe_size
    .popsection
.endm

.macro mpiguard_nothing
.endm

# Makes a call of `name` stand for a line of assembly.
.macro mpiguard_hook name, line:vararg
    .set ".Lhook \name", 1
    .set ".Lhook \name@PLT", 1
    .macro mpiguard_do_\name suffix
        \line
    .endm
.endm

# gcc's accesses come from its thread sanitizer. clang's come from its kernel address sanitizer, and
# its thread sanitizer only adds which are atomic or volatile.
.macro mpiguard_tsan_probe size, is_store, kind
    .ifndef mpiguard_is_clang
        mpiguard_probe \size, \is_store, \kind
    .elseif \kind == .Lvolatile && \is_store
        mpiguard_sync .Lwill_write
    .elseif \kind == .Lvolatile
        mpiguard_sync .Lwill_read
    .endif
.endm

.macro mpiguard_sized_hooks size, suffix=_noabort
    mpiguard_hook __asan_load\size\suffix, mpiguard_probe \size, 0, .Lunknown
    mpiguard_hook __asan_store\size\suffix, mpiguard_probe \size, 1, .Lunknown
    .irp prefix, __tsan, __tsan_unaligned
    mpiguard_tsan_hooks \prefix, \size
    .endr
.endm

.macro mpiguard_tsan_hooks prefix, size
    mpiguard_hook \prefix\()_read\size, mpiguard_tsan_probe \size, 0, .Lplain
    mpiguard_hook \prefix\()_write\size, mpiguard_tsan_probe \size, 1, .Lplain
    mpiguard_hook \prefix\()_volatile_read\size, mpiguard_tsan_probe \size, 0, .Lvolatile
    mpiguard_hook \prefix\()_volatile_write\size, mpiguard_tsan_probe \size, 1, .Lvolatile
.endm

.irp size, 1, 2, 4, 8, 16
    mpiguard_sized_hooks \size
.endr
mpiguard_hook __tsan_vptr_update, mpiguard_tsan_probe 8, 1, .Lplain
mpiguard_hook __tsan_read_range, mpiguard_range 0
mpiguard_hook __tsan_write_range, mpiguard_range 1
mpiguard_hook __asan_loadN_noabort, mpiguard_range 0
mpiguard_hook __asan_storeN_noabort, mpiguard_range 1

.irp name, memcpy, memmove, memset
    mpiguard_hook \name, mpiguard_redirect \name
    mpiguard_hook __asan_\name, mpiguard_redirect \name
.endr

# Headers that see a sanitizer at work tell it things that we have no use for.
.irp name, __tsan_init, __tsan_vptr_read, __tsan_ignore_thread_begin, __tsan_ignore_thread_end, __tsan_func_entry, __tsan_func_exit, __tsan_atomic_signal_fence, __asan_handle_no_return, __asan_poison_memory_region, __asan_unpoison_memory_region, __sanitizer_annotate_contiguous_container
    mpiguard_hook \name, mpiguard_nothing
.endr
.irp name, create, destroy, pre_lock, post_lock, pre_unlock, post_unlock, pre_signal, post_signal, pre_divert, post_divert
    mpiguard_hook __tsan_mutex_\name, mpiguard_nothing
.endr
.irp name, IgnoreReadsBegin, IgnoreReadsEnd, IgnoreWritesBegin, IgnoreWritesEnd, BenignRaceSized, HappensBefore, HappensAfter
    mpiguard_hook Annotate\name, mpiguard_nothing
.endr
mpiguard_hook __tsan_release, mpiguard_sync .Lwill_write
mpiguard_hook __tsan_acquire, mpiguard_sync .Lhas_read

.macro mpiguard_atomic_hooks prefix, size, result, others:vararg
    mpiguard_hook \prefix\()_load, mpiguard_atomic_load \size, \result
    mpiguard_hook \prefix\()_store, mpiguard_atomic store, \result, \others
    mpiguard_hook \prefix\()_exchange, mpiguard_atomic mov, \result, \others
    mpiguard_hook \prefix\()_fetch_add, mpiguard_atomic add, \result, \others
    mpiguard_hook \prefix\()_fetch_sub, mpiguard_atomic sub, \result, \others
    mpiguard_hook \prefix\()_fetch_and, mpiguard_atomic and, \result, \others
    mpiguard_hook \prefix\()_fetch_or, mpiguard_atomic or, \result, \others
    mpiguard_hook \prefix\()_fetch_xor, mpiguard_atomic xor, \result, \others
    mpiguard_hook \prefix\()_fetch_nand, mpiguard_atomic nand, \result, \others
    mpiguard_hook \prefix\()_compare_exchange_strong, mpiguard_atomic compare_exchange, \result, \others
    mpiguard_hook \prefix\()_compare_exchange_weak, mpiguard_atomic compare_exchange, \result, \others
    mpiguard_hook \prefix\()_compare_exchange_val, mpiguard_atomic compare_value, \result, \others
.endm

mpiguard_hook __tsan_atomic_thread_fence, mpiguard_fence

# These take the same arguments as libatomic's, which the program needs in any case.
.macro mpiguard_wide_atomic_hook ours, theirs
    mpiguard_hook __tsan_atomic128_\ours, mpiguard_library_atomic __atomic_\theirs\()_16
.endm

.irp name, load, store, exchange, fetch_add, fetch_sub, fetch_and, fetch_or, fetch_xor, fetch_nand
    mpiguard_wide_atomic_hook \name, \name
.endr
mpiguard_wide_atomic_hook compare_exchange_strong, compare_exchange
mpiguard_wide_atomic_hook compare_exchange_weak, compare_exchange
mpiguard_hook __tsan_atomic128_compare_exchange_val, mpiguard_wide_compare_value

# The first argument of these is a size, or the number of a system call such as futex. It serves as
# well as an address.
.irp name, __atomic_load, __atomic_store, __atomic_exchange, __atomic_compare_exchange, syscall
    mpiguard_hook \name, mpiguard_library_atomic \name
.endr

.macro mpiguard_library_hooks kind, prefix, names:vararg
    .irp name, \names
        mpiguard_hook \prefix\name, mpiguard_library \prefix\name, \kind
    .endr
.endm

# Ranks can share these, in a shared window.
mpiguard_library_hooks .Lsync, pthread_mutex_, lock, trylock, timedlock, clocklock, unlock
mpiguard_library_hooks .Lsync, pthread_rwlock_, rdlock, wrlock, tryrdlock, trywrlock, timedrdlock, timedwrlock, unlock
mpiguard_library_hooks .Lsync, pthread_spin_, lock, trylock, unlock
mpiguard_library_hooks .Lsync, pthread_barrier_, wait
mpiguard_library_hooks .Lsync, sem_, wait, trywait, timedwait, clockwait, post

mpiguard_library_hooks .Lstarts_threads, GOMP_parallel, , _start, _reductions, _sections
mpiguard_library_hooks .Lstarts_threads, GOMP_parallel_loop_, static, dynamic, guided, runtime, nonmonotonic_dynamic, nonmonotonic_guided, nonmonotonic_runtime, maybe_nonmonotonic_runtime
mpiguard_library_hooks .Lstarts_threads, , __kmpc_fork_call, pthread_create, thrd_create, _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE
