/* The flows of the requests that are only entries in the journal: see state/objects/journal.h. */
#pragma once

#include "state/objects/journal.h"

/* After a plain nonblocking transfer has succeeded. False if its request needs a record at once. */
bool journaled_start(struct transfer *transfer, enum access access);

/* Before the real call on requests, for a journal that is not empty. True if that call will just
 * free the journal's requests, which have then taken all their steps; its list of requests holds
 * none. Else the journal is settled. */
bool journaled_complete(struct completion *completion);
/* After any real call on requests. */
void journaled_after_completion(void);
