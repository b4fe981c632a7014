/* The rules on point-to-point messages: type-mismatch, truncation, ready-send and
 * unreceived-message. The receiver judges all of them. Hold peers_lock. */
#pragma once

#include "checks/report.h"
#include "state/messages/pairing.h"

void messages_listen(void);

/* "with tag 3 on MPI_COMM_WORLD", after the prefix. `group` is NULL if it is no longer known. */
struct phrase messages_envelope(const struct peer_group *group, const char *prefix, int tag);

void messages_check_offered(void);

/* Judges the receives that have been paired with their sends since the last call. */
static inline void messages_check_paired(void)
{
    if (pairing_offered)
        messages_check_offered();
}

/* For a receive that was truncated: reports that now, whether or not its send is known. */
void messages_check_truncated(struct posted_receive *receive);

/* Once every rank is in MPI_Finalize and all records have arrived. */
void messages_check_unreceived(void);
