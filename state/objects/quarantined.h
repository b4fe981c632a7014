/* The freed handles whose values are being kept from reuse; see interpose/objects/quarantine.h. */
#pragma once

#include "state/objects/object.h"

enum { QUARANTINE_LENGTH = 16 }; /* for each kind */

/* An MPI object of our own, which keeps the library from reusing a value. */
struct placeholder {
    enum object_kind kind; /* of our object; OBJECT_NONE if there is none */
    handle_value value;
    bool is_heap_block; /* the freed object's own memory, and no MPI object at all */
};

/* Notes that `placeholder` keeps `value`. Returns the oldest of its kind, whose place it takes. */
struct placeholder quarantined_add(enum object_kind kind, handle_value value,
                                   struct placeholder placeholder);
/* Empties one of a kind's places, and returns what was there. */
struct placeholder quarantined_take(enum object_kind kind, unsigned place);

/* The program frees this object a second time, and so frees our placeholder for it. */
void quarantined_forget(const struct object *object);
