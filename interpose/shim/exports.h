/* The names that the shim defines, and the definitions that they hide. */
#pragma once

#include "base/elf_object.h"

#include <stdatomic.h>

typedef void *dlsym_function(void *handle, const char *name);

/* The dlsym that ours hides. This calls nothing that a sanitizer intercepts. */
dlsym_function *exports_real_dlsym(void);

/* Whether it begins with MPI or PMPI, in either case. This calls nothing either. */
bool exports_is_mpi_name(const char *name);

/* Whether code outside the MPI library imports, or has looked up, an MPI function that we lack. */
extern atomic_bool exports_lack_used_function;
void exports_note_use(const char *name, const void *user);

/* Ours, or NULL. */
void *exports_find(const char *name);

/* The definition that follows ours in the global scope. If there is none, dlerror says so. */
void *exports_next_global(const char *name);

/* Where our definition passes calls on to: that one, or else an MPI library's in any scope. */
void *exports_next(const char *name);

/* What a caller should get in place of `definition`, which it would get without us: ours if that
 * leads to the same function. Else it is a tool's, a serial stub's or another allocator's. */
void *exports_in_place_of(const char *name, void *definition);
