/* The program's own loads and stores, where it was built with `mpiguard cc`: buffer-in-use at
 * once, and a record for rma-race. */
#pragma once

#include "base/probe.h"
#include "state/pending/pending_buffer.h"

void loads_stores_connect(struct instrument_link *link);

/* Has instrumented code run since MPI was first called? */
extern atomic_bool loads_stores_are_watched;

void loads_stores_pending_begins(const struct pending_buffer *pending_buffer);
/* A window was made or freed, or memory attached or detached. */
void loads_stores_windows_changed(void);
bool loads_stores_are_seen_at(const void *code);
