/* Fills in the records of objects by asking the library about them. */
#pragma once

#include "state/descriptors.h"

void object_describe(struct object *object);
/* For the result of MPI_Comm_idup, about which the library cannot be asked yet. */
void communicator_describe_like(struct communicator *communicator,
                                const struct communicator *model);

/* Records and describes an object that existed before `finder`, which may be NULL, returned it.
 * Such a datatype counts as committed. NULL if memory ran out. */
struct object *object_adopt(enum object_kind kind, handle_value value, enum object_origin origin,
                            struct call *finder);

void predefined_add_constants(void);
/* MPI_COMM_WORLD and MPI_COMM_SELF, which exist from MPI_Init to MPI_Finalize. */
void predefined_add_world(void);
void predefined_remove_world(void);
