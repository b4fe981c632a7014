#include "state/memory/numpy_arrays.h"

#include "base/hash_mix.h"
#include "base/lock.h"
#include "state/memory/heap.h"

/* A call holds a few. Those that requests hold for longer have been checked. */
enum { HELD_COUNT = 16, KIND_BITS = 8 };

static struct lock lock;
static struct numpy_array held[HELD_COUNT];
static atomic_uint added;
static uint64_t last_kinds[1 << KIND_BITS];

void numpy_arrays_add(struct numpy_array array)
{
    uint64_t place = hash_mix(array.low),
             kind = place ^ (array.item_size << 8 & 0xff00) ^ array.kind;
    lock_acquire(&lock);
    held[PEEK(added) % HELD_COUNT] = array;
    POKE(added, PEEK(added) + 1);
    /* NumPy reuses the memory of small arrays without freeing it, which outdates a verdict too. */
    uint64_t *last = &last_kinds[place >> (64 - KIND_BITS)];
    if (*last != kind && *last >> 16 == kind >> 16)
        heap->changes++;
    *last = kind;
    lock_release(&lock);
}

void numpy_arrays_remove(const void *view)
{
    lock_acquire(&lock);
    for (struct numpy_array *array = held; array < held + HELD_COUNT; array++)
        if (array->view == view)
            *array = (struct numpy_array){0};
    lock_release(&lock);
}

bool numpy_arrays_find(uintptr_t address, struct numpy_array *array)
{
    if (!PEEK(added))
        return false;
    bool is_found = false;
    lock_acquire(&lock);
    for (unsigned age = 1; !is_found && age <= HELD_COUNT; age++) {
        *array = held[(PEEK(added) - age) % HELD_COUNT];
        is_found = array->low <= address && address < array->high;
    }
    lock_release(&lock);
    return is_found;
}
