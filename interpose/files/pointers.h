/* Follows a file's view and pointers. A library may take as long to tell its position as to walk
 * the whole view, or needs a lock on a file for it, so it is asked only if we have lost track.
 * Positions are in bytes of the view's data. These come without order_lock. */
#pragma once

#include "state/descriptors.h"
#include "state/files/open_file.h"

/* Before an access of `bytes`: where it starts, or POSITION_UNKNOWN. */
int64_t pointers_take(struct local_access *access, int64_t bytes);
/* After it. An ordered access learns its start only here. `is_whole` says that it moved all. */
void pointers_settle(struct local_access *access, int64_t bytes, bool is_whole);

void pointers_after_seek(struct general *general);
void pointers_after_seek_shared(struct general *general);
void pointers_after_set_view(struct general *general);

/* Collective: adds up how far the members have moved the shared pointer. */
void pointers_end_turn(struct call *call, struct open_file *file);
