/* Making and ending the records of every kind of object but requests. */
#pragma once

#include "state/call.h"

/* Called when the last use of a record ends. Set once, before any record is made. */
extern void (*registry_on_dispose)(struct object *object);

void registry_add_predefined(void);
/* MPI_COMM_WORLD and MPI_COMM_SELF, once MPI_Init has made them. */
void registry_add_world(void);
void registry_remove_world(void);

/* Records a handle that `creator`, if not NULL, has just returned. If the handle is live already,
 * the program owes one more free of it. A new record is blank beyond its struct object, and
 * `*is_new` tells so. NULL if memory ran out. */
struct object *registry_add(enum object_kind kind, handle_value value, enum object_origin origin,
                            struct call *creator, bool *is_new);

/* Fills in a new record by asking the library. */
void registry_describe(struct object *object);

/* From the first call to the second, the library may give the object's value to another thread.
 * The first returns whether this is the last copy of the handle. */
bool registry_begin_free(struct object *object);
void registry_end_free(struct object *object, struct call *call, bool has_freed);

/* Ends a record whose last pin is gone. */
void registry_dispose(struct object *object);

void registry_forget_freed(enum object_kind kind, handle_value value);

/* Says that a record could not be made, after which no handle is called unknown or freed. */
void registry_note_out_of_memory(void);

/* Whether handles may exist that no record tells of. */
bool registry_is_incomplete(void);

/* The live objects that the program made, in an array that the caller frees. */
struct object **registry_list_live(size_t *count);
