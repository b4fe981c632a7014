/* Follows active-target epochs, and brings the access logs to their targets when one ends. */
#pragma once

#include "state/descriptors.h"

/* This rank may have given another a sign that it has stored to its window. */
void epochs_note_communication(void);

void epochs_after_access(struct rma_access *access);
void epochs_before_sync(struct window_sync *sync);
void epochs_after_sync(struct window_sync *sync);
void epochs_window_destroyed(struct window *window);
