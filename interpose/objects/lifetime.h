/* The end of an object, and of its record, which outlives it while operations still use it. */
#pragma once

#include "interpose/objects/quarantine.h"

/* Around the real call that frees a handle. The caller has pinned the record; the second unpins it.
 */
void lifetime_begin_free(struct object *object, struct call *call);
void lifetime_end_free(struct object *object, struct call *call, bool has_freed);

/* Undoes object_pin. With the last pin, every module drops what it has attached to the record. */
void object_unpin(struct object *object);
