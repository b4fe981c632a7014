/* How a back end is joined to its private libraries. */
#pragma once

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>

/* What the two copies of libc must not each do for themselves. */
struct program_libc {
    __typeof__(dl_iterate_phdr) *iterate_objects;
    __typeof__(pthread_key_create) *create_key;
    __typeof__(pthread_getspecific) *get_specific;
    __typeof__(pthread_setspecific) *set_specific;
    __typeof__(madvise) *advise;
    bool is_shared; /* so there is no second copy */
};

typedef void libraries_connect_function(const struct program_libc *program);

#define LIBRARIES_CONNECT_SYMBOL "mpiguard_libraries_connect"
