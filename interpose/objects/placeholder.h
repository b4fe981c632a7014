/* Makes and frees the objects with which the quarantine keeps the values of freed handles. */
#pragma once

#include "state/objects/quarantined.h"

/* An object that holds a reference to a live communicator or datatype. */
struct placeholder placeholder_refer_to(const struct object *object);

/* An object that has the very value of one just freed, if the library gives us that value. */
struct placeholder placeholder_for(const struct object *object);

/* An inactive request with the value that the library would give to the next send, or receive. */
struct placeholder placeholder_take_request(bool is_send);
/* Likewise a session, which starts MPI as `info` says if nothing else has. */
struct placeholder placeholder_take_session(MPI_Info info);
/* In a call from Fortran that has ended one object: also takes the integer that named it there. */
void placeholder_take_fortran_number(struct placeholder placeholder);
/* Notes, while the object still lives, what placeholder_for will need. */
void placeholder_measure(struct object *object);

void placeholder_release(struct placeholder placeholder);
/* Frees what placeholders are made from, once those of messages are released. */
void placeholder_stop(void);
/* Leaves that to MPI_Finalize. */
void placeholder_abandon(void);
