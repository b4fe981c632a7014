/* Makes and ends the records of objects. Those of requests are made in request.h. */
#pragma once

#include "base/vector.h"
#include "state/call.h"

/* Records a handle that `creator`, if not NULL, has just returned. If the handle is live already,
 * the program owes one more free of it. A new record is blank beyond its struct object, and
 * `*is_new` tells so. NULL if memory ran out. */
struct object *registry_add(enum object_kind kind, handle_value value, enum object_origin origin,
                            struct call *creator, bool *is_new);

/* Around a call that frees a handle, during which the library may give its value to another thread.
 * The caller has pinned the record. The first returns whether this is the handle's last copy. */
bool registry_begin_free(struct object *object);
void registry_end_free(struct object *object, struct call *call, bool has_freed);

/* Grows whenever a live communicator or datatype stops being the one that its handle names. */
extern _Atomic uint64_t registry_handles_ended;

/* True if that was the last pin; the caller must then recycle the record. Accepts NULL. */
bool registry_drop_pin(struct object *object);
void registry_recycle(struct object *object);

/* For a value that may now name an object of which we keep no record. */
void registry_forget_freed(enum object_kind kind, handle_value value);

/* Says that a record could not be made, after which no handle is called unknown or freed. */
void registry_note_out_of_memory(void);

/* Whether handles may exist that have no record. */
bool registry_is_incomplete(void);

/* The live objects that the program made. The caller frees the vector. */
typedef VECTOR(struct object *) object_list;
object_list registry_list_live(void);
