/* Binds the imports of the program's objects to the hooks. Those of the MPI library, of allocators
 * and of language runtimes are left alone: their locks order nothing for the program. */
#pragma once

#include "interpose/threads/link.h"

/* Before and after the program has had a second thread. */
enum import_stage { IMPORTS_OF_REGIONS, IMPORTS_OF_ALL };

void imports_connect(const struct thread_link *link);
void imports_bind_all(enum import_stage wanted);
void imports_bind_late_object(const struct elf_object *object);

bool imports_is_openmp_runtime(const struct elf_object *object);

/* Whether code from GCC runs on another runtime, whose OMPT then tells no end of a single block. */
extern _Atomic bool imports_have_foreign_singles;
