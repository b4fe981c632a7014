/* An immutable, reference-counted model of a datatype. It outlives the handle it was made from. */
#pragma once

#include "state/mpi_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The standard's groups for predefined reductions, and the types that it leaves out of them. */
enum type_group {
    GROUP_C_INTEGER,
    GROUP_FORTRAN_INTEGER,
    GROUP_FLOATING_POINT,
    GROUP_LOGICAL,
    GROUP_COMPLEX,
    GROUP_BYTE,
    GROUP_MULTI_LANGUAGE,
    GROUP_PAIR,      /* of a predefined datatype only: its two halves are the basic types */
    GROUP_CHARACTER, /* MPI_CHAR, MPI_WCHAR, MPI_CHARACTER */
    GROUP_PACKED,
    GROUP_MARKER,  /* MPI_LB, MPI_UB */
    GROUP_UNKNOWN, /* the bytes of a predefined type that only this library has */
};

/* How a value is stored. With the size, this names a C type. */
enum value_format {
    FORMAT_OPAQUE,
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
    FORMAT_BOOLEAN,
    FORMAT_REAL,    /* float, double or long double */
    FORMAT_COMPLEX, /* two of those */
};

/* A leaf of a type map. */
struct basic_type {
    const char *name;
    uint8_t id; /* the same on every rank */
    uint8_t size;
    enum type_group group;
    enum value_format format;
    bool is_fortran;
};

/* A complex number is two scalars. */
static inline size_t scalar_size(const struct basic_type *basic)
{
    return basic->format == FORMAT_COMPLEX ? basic->size / 2 : basic->size;
}

/* `count` items of a type, `stride` bytes apart. Never empty. */
struct datatype_part {
    int64_t displacement, count, stride;
    int64_t packed_offset; /* the size of the parts before it */
    const struct datatype *type;
};

/* A part that is one run. Its offset is from the type's true lower bound. */
struct listed_run {
    uint32_t offset, bytes;
};

struct datatype {
    int64_t size;
    int64_t lower_bound, extent;
    int64_t true_lower_bound, true_extent;
    bool is_dense;   /* any count of it is one gapless run of bytes, from true_lower_bound up */
    bool is_run;     /* one item of it is such a run */
    bool is_ordered; /* each entry lies above the one before, so one item cannot overlap itself */
    bool is_untyped; /* it holds MPI_PACKED or an unknown type, and so matches any signature */
    bool has_addresses;  /* it was built from byte displacements, so it may span several objects */
    bool has_wide_reals; /* of 16 bytes, six of which may be padding that a copy does not keep */
    const char *name;    /* "MPI_INT" for a predefined type, else NULL */

    int64_t element_count;          /* of basic elements in one item */
    const struct basic_type *basic; /* the one basic type that it is made of, or NULL */
    /* The one predefined type that it is made of, or NULL. Here a pair type counts as one. */
    const struct datatype *predefined;
    enum type_group group; /* of a predefined type */
    uint64_t signature_hash;
    uint64_t serial; /* never reused in this process, so a key for caches */

    /* The type map. A basic or empty type has no parts. */
    int64_t part_count;
    const struct datatype_part *parts;
    struct listed_run
        *runs;           /* the parts again, in a fifth of the room; NULL unless an index list */
    int64_t run_count;   /* one item has at most this many; 0 for a basic type */
    int64_t total_parts; /* with those of its subtypes, as far as a limit */
    _Atomic(struct part_index *) part_index; /* made on first need; see intersection.c */
    atomic_long references;                  /* not counted for a predefined type */
};

/* Reads a valid handle's structure from the library. NULL if that cannot be done. */
const struct datatype *datatype_describe(MPI_Datatype handle);

/* These two accept NULL. */
static inline void datatype_retain(const struct datatype *type)
{
    if (type && !type->name)
        atomic_fetch_add_explicit(&((struct datatype *)type)->references, 1, memory_order_relaxed);
}

void datatype_release_derived(const struct datatype *type);

static inline void datatype_release(const struct datatype *type)
{
    if (type && !type->name)
        datatype_release_derived(type);
}

/* The predefined datatypes that this library has. False past the last. */
bool datatype_predefined(unsigned index, MPI_Datatype *handle, const char **name);

/* The model of a basic type, and that of MPI_BYTE. Neither calls MPI. */
const struct datatype *datatype_of_basic(const struct basic_type *basic);
const struct datatype *datatype_byte(void);

/* `count` items of a datatype, placed in memory. */
struct region {
    char *address; /* as the program gave it: NULL for MPI_BOTTOM */
    int64_t count;
    const struct datatype *type;
};
