#include "interpose/instrument/hooks.h"

#include "base/arch/processor.h"
#include "base/lock.h"

#include <dlfcn.h>
#include <string.h>

enum { MODULE_LIMIT = 256, KIND_SHIFT = 8 };

static struct lock lock;
static struct probe end_of_list;
static struct probe *quiet_probes = &end_of_list;
static const void *module_bases[MODULE_LIMIT];

static void wake_probes(void)
{
    lock_acquire(&lock);
    while (quiet_probes != &end_of_list) {
        struct probe *probe = quiet_probes;
        quiet_probes = probe->next_quiet;
        probe->quiet_low = probe->quiet_size = 0;
        probe->next_quiet = NULL;
    }
    lock_release(&lock);
}

static void quieten(struct probe *probe, uintptr_t low, uintptr_t size)
{
    if (!probe->next_quiet) {
        /* Never wait: this may be a signal handler that interrupted the holder. */
        if (!lock_try(&lock))
            return;
        if (!probe->next_quiet) {
            probe->next_quiet = quiet_probes;
            quiet_probes = probe;
        }
        lock_release(&lock);
    }
    probe->quiet_low = low;
    probe->quiet_size = size;
}

static const void *module_base(const void *code)
{
    Dl_info module;
    return dladdr(code, &module) ? module.dli_fbase : NULL;
}

/* False if no entry is `old`. */
static bool replace_module(const void *old, const void *new)
{
    size_t index = 0;
    lock_acquire(&lock);
    while (index < MODULE_LIMIT && module_bases[index] != old)
        index++;
    if (index < MODULE_LIMIT)
        module_bases[index] = new;
    lock_release(&lock);
    return index < MODULE_LIMIT;
}

static bool covers(const void *code)
{
    const void *base = module_base(code);
    return base && replace_module(base, base);
}

static void on_load_module(const void *code)
{
    replace_module(NULL, module_base(code));
}

static void on_unload_module(const void *code)
{
    const struct probe_handlers *handlers = mpiguard_probes.link.handlers;
    if (handlers)
        handlers->unload();
    wake_probes();
    replace_module(module_base(code), NULL);
}

/* These are macros because the frame must be that of the function that the program called. */
#define ACCESS(address, size, is_store, probe, kind)                                               \
    &(struct program_access)                                                                       \
    {                                                                                              \
        (uintptr_t)(address), size, is_store, probe, __builtin_return_address(0), THIS_FRAME, kind \
    }

static void pass_on(const struct program_access *access)
{
    const struct probe_handlers *handlers = mpiguard_probes.link.handlers;
    if (handlers && access->size > 0) {
        handlers->access(access);
    } else if (access->probe) {
        mpiguard_probes.link.has_threads |= access->kind == ACCESS_STARTS_THREADS;
        quieten(access->probe, 0, UINTPTR_MAX);
    }
}

static uintptr_t on_access(uintptr_t address, struct probe *probe, size_t size_and_kind)
{
    /* Only a range, which has no probe, can be large. */
    size_t kind = probe ? size_and_kind >> KIND_SHIFT : ACCESS_IS_PLAIN;
    size_t size = (probe ? size_and_kind % (1 << KIND_SHIFT) : size_and_kind) / 2;
    pass_on(ACCESS(address, size, size_and_kind % 2, probe, kind));
    return address;
}

/* For AArch64, whose probe cannot both report the program's line and go on to the load. */
static uint64_t on_atomic_load(uintptr_t address, struct probe probes[2], size_t size_and_kind)
{
    size_t size = size_and_kind % (1 << KIND_SHIFT) / 2;
    pass_on(ACCESS(address, size, false, &probes[0], ACCESS_IS_VOLATILE));
    uint64_t value = size == 1   ? *(_Atomic uint8_t *)address
                     : size == 2 ? *(_Atomic uint16_t *)address
                     : size == 4 ? *(_Atomic uint32_t *)address
                                 : *(_Atomic uint64_t *)address;
    if (address - probes[1].quiet_low >= probes[1].quiet_size)
        pass_on(ACCESS(address, 1, false, &probes[1], ACCESS_HAS_READ_FLAG));
    return value;
}

static void *on_copy(void *to, const void *from, size_t size)
{
    pass_on(ACCESS(from, size, false, NULL, ACCESS_IS_PLAIN));
    pass_on(ACCESS(to, size, true, NULL, ACCESS_IS_PLAIN));
    return memmove(to, from, size);
}

static void *on_memset(void *to, int value, size_t size)
{
    pass_on(ACCESS(to, size, true, NULL, ACCESS_IS_PLAIN));
    return memset(to, value, size);
}

EXPORTED struct probe_hooks mpiguard_probes = {
    .on_access = on_access,
    .on_memcpy = on_copy,
    .on_memmove = on_copy,
    .on_memset = on_memset,
    .on_load_module = on_load_module,
    .on_unload_module = on_unload_module,
    .on_atomic_load = on_atomic_load,
    .link = {.quieten = quieten, .wake_probes = wake_probes, .covers = covers},
};
