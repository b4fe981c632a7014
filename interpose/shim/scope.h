/* The local scope of a loaded object: the object that dlopen was asked for when it came in, and all
 * that this needs. The loader searches it after the global scope, or first under RTLD_DEEPBIND. */
#pragma once

#include "base/elf_object.h"

struct scope {
    struct elf_object *objects; /* in the order of the search */
    size_t count;
};

/* Empty if memory runs out. */
struct scope scope_of(const struct elf_object *object);
void scope_release(struct scope scope);

/* The first definition in it that is not ours, or NULL. */
void *scope_find(struct scope scope, const char *name);
