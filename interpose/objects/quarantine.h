/* The libraries reuse a freed handle's value at once, which would make a stale copy look live. So
 * the values freed last are kept taken, by small objects of our own that the program cannot see.
 * The program's free itself goes ahead unchanged. */
#pragma once

#include "state/objects/request_claims.h"

/* Around the real call that frees the program's last copy of the object. */
void quarantine_before_free(struct object *object, const struct function *destructor);
void quarantine_after_free(struct object *object);
/* After a call that has completed or freed these requests. */
void quarantine_after_requests(const struct ended_requests *ended);

/* Gives every value back to the library. */
void quarantine_flush(void);
/* Before MPI_Session_init. */
void quarantine_before_session(struct general *general);
/* Before MPI_Finalize. Where progress could hang it, gives back only those that make none. */
void quarantine_end(void);

void quarantine_note_creation(const struct object *object);
void quarantine_note_attribute(struct object *object);
