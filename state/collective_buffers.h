/* What a collective's buffer arguments mean on this rank. */
#pragma once

#include "state/descriptors.h"

/* Sets each buffer's access and blocks. One that is ignored, or is MPI_IN_PLACE, gets none. */
void collective_assign_buffers(struct collective *collective);

/* Once the receive buffer is known to be sound: makes `send` a view of the part that is sent. */
void collective_view_in_place(struct collective *collective);
