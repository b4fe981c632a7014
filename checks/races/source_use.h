/* What the program's text says about the source of a receive or a probe. Hold peers_lock. */
#pragma once

#include "state/races/receive_site.h"

/* Whether it may look at the sender in the wildcard's status. True if the text cannot be read. */
bool source_may_be_read(const struct receive_site *wildcard);

/* Whether that argument is written in digits. */
bool source_is_a_number(const struct receive_site *named);
