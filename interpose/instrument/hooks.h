/* The functions that code from `mpiguard cc` calls. It finds them through one weak symbol. */
#pragma once

#include "base/macros.h"
#include "base/probe.h"

/* Built programs rely on the places of the functions; see hooks.s. */
struct probe_hooks {
    uintptr_t (*on_access)(uintptr_t address, struct probe *probe, size_t size_and_kind);
    void *(*on_memcpy)(void *to, const void *from, size_t size);
    void *(*on_memmove)(void *to, const void *from, size_t size);
    void *(*on_memset)(void *to, int value, size_t size);
    void (*on_load_module)(const void *code);
    void (*on_unload_module)(const void *code);
    uint64_t (*on_atomic_load)(uintptr_t address, struct probe probes[2], size_t size_and_kind);
    struct instrument_link link;
};

extern EXPORTED struct probe_hooks mpiguard_probes;
