/* MPI_Buffer_detach waits until the buffered messages have left, which may take their receives. */
#pragma once

#include "state/descriptors.h"

/* Hold peers_lock. */
void buffered_note_send(const struct transfer *transfer, int receiver, uint64_t number);
